"""Check: a user's own draft, against sources that come with it or the library."""
