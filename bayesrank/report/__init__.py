"""A fit or a comparison as one self-contained page, or as a cell of a notebook."""
