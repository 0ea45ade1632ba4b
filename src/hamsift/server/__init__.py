"""`hamsift serve`: one model in memory behind three doors, spamd, milter and HTTP.

spamd.py, milter.py   the two mail protocols, as state machines without I/O
mail_doors.py         runs them on connections
http.py               the HTTP routes, with access.py, bodies.py and page.py
service.py            what every door asks for: verdicts and lessons, logged and counted
models.py             the site's model and its users'
workers.py            processes that read very large messages
connections.py        the caps on connections, buffered bytes and waiting
daemon.py             start-up and shutdown, with addresses.py and process.py
"""
