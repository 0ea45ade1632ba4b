"""`hamsift serve`: one model in memory behind three protocols: spamd, milter and HTTP.

daemon.py             start-up and shutdown, with addresses.py and process.py
connections.py        the caps on connections, buffered bytes and waiting
spamd.py, milter.py   the two mail protocols, as state machines without I/O, with headers.py
handlers.py           runs them on connections
http.py               the HTTP routes, with access.py, requests.py, bodies.py and shortcut.py
page.py, review.py    the web page and its routes, with uploads.py
service.py            what every protocol asks for: verdicts and lessons
askers.py             who asks, and what is logged and counted in metrics.py
models.py             the site's model and its users'
offload.py            processes that read very large messages
history.py            the file of recent verdicts, which recorder.py writes
autolearn.py          turns those into lessons, when upkeep.py says so
"""
