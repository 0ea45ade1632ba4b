"""`hamsift serve`: one model in memory behind three protocols: spamd, milter and HTTP.

spamd.py, milter.py   the two mail protocols, as state machines without I/O
handlers.py           runs them on connections
http.py               the HTTP routes, with access.py, bodies.py and page.py
service.py            what every protocol asks for: verdicts and lessons, logged and counted
models.py             the site's model and its users'
offload.py            processes that read very large messages
connections.py        the caps on connections, buffered bytes and waiting
daemon.py             start-up and shutdown, with addresses.py and process.py
"""
