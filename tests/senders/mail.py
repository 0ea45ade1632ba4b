SPAM = "Claim your cash prize now, winner!"
HAM = "The minutes of the meeting are attached."


def mail(sender, *headers, to="me@home.example", body=SPAM):
    return "\n".join([*headers, f"From: {sender}", f"To: {to}", "", body, ""]).encode()


def sent(to, *headers, sender="me@home.example"):
    return mail(sender, *headers, to=to, body="Hello")


def lessons():
    for number in range(40):
        for body, label in ((SPAM, "spam"), (HAM, "ham")):
            yield mail(f"desk{number}@any.example", body=f"{body} {number}"), label
