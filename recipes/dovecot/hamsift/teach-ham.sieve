require ["copy", "environment", "imapsieve", "special-use", "variables", "vnd.dovecot.pipe"];

if environment :matches "imap.mailbox" "*" {
  set "folder" "${1}";
}

# Deleting spam, or sorting it among spam folders, does not make it good mail.
if anyof (
  specialuse_exists "${folder}" "\\Trash",
  specialuse_exists "${folder}" "\\Junk",
  string :matches "${folder}" [
    "Trash", "Trash/*", "Trash.*", "*/Trash", "*.Trash", "Deleted *", "*/Deleted *", "*.Deleted *",
    "Junk*", "*/Junk*", "*.Junk*", "Spam*", "*/Spam*", "*.Spam*"
  ]
) {
  stop;
}

pipe :copy "teach" ["ham"];
