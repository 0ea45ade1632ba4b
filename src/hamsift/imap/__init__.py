"""Filter a mailbox over IMAP, with the user's mail app as the whole interface.

`daemon` connects and repeats three steps. `survey` compares the server's folders with `state`, and
puts the messages that it has not seen in a backlog. `reader` downloads as much of that as `budget`
allows, and hands what `rules` makes of it to `teacher`. Then `mover` judges and moves new mail.
"""
