"""Dates and times as people say them, in English and Chinese.

`spelling` brings both to standard English words, `grammar` takes those apart into `Parts`, and `reading` finds them on
the calendar. Every word must be accounted for, so a phrase is either understood or refused.
"""
