"""Invented people with a known disease course, and their scans."""
