"""From HTML to a tree, and from that to lines of text and links."""
