"""Images from some of their pixels, as locally band-limited functions."""
