require ["copy", "vnd.dovecot.pipe"];

pipe :copy "teach" ["spam"];
