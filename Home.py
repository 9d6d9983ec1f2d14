"""Sign-in and navigation. Streamlit runs this before the chosen page on every rerun."""

from core.ui.ask.threads import thread_list
from core.ui.shell import frame, navigation
from core.ui.shell.session import signed_in_user
from core.ui.shell.widgets import errors_shown

with errors_shown():
    page = navigation.current_page()
    frame.dress(page.title)
    user = signed_in_user()
    if user is None:
        frame.sign_in_page()
    else:
        frame.sidebar(user, thread_list)
        page.run()
