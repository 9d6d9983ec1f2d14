"""What the pages share: the frame, sign-in, and the widgets that show answers and sources."""
