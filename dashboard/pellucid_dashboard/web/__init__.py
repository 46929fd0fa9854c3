"""The web server around the pages: who gets in, and the routes that Streamlit lacks."""
