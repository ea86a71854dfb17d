"""List public sets of recordings, as their makers lay them out, in one table to train from."""
