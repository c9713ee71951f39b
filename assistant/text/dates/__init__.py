"""Dates and times as people say them, in English and Chinese.

Chinese is reworded into English, `grammar` takes the English apart into `Parts`, and `reading` finds them on the
calendar. Every word must be accounted for, so a phrase is either understood or refused.
"""
