"""Filter a mailbox over IMAP, with the user's mail app as the whole interface.

`daemon` connects and repeats two steps. `survey` compares the server's folders with `state` and
hands what `rules` makes of the changes to `teacher`. Then `mover` judges and moves new mail.
"""
