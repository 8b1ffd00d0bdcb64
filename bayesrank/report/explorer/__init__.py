"""The numbers from which a page's scripts answer a reader's own questions."""
