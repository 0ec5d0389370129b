"""Icons, style sheets and pictures."""
