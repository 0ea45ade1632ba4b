"""Undo what mail gateways add: subject tags, warning banners and wrapped links."""
