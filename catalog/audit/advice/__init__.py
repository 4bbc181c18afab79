"""Find the releases with which a stack's findings do not arise."""
