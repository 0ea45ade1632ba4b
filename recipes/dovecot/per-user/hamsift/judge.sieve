require "vnd.dovecot.filter";

# The milter has tagged all mail from outside, and none from logged-in users.
if exists "X-Spam-Status" {
  filter "judge";
}
