"""The browser's way in: Streamlit pages behind a sign-in. Pages use only `Client(user)`."""
