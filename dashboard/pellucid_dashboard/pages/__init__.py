"""One module for each page, with `page(client)`."""
