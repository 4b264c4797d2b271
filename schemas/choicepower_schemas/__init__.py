"""Pandera schemas of every table that enters or leaves choicepower.

A check's `error` is shown to users, so it ends with the remedy. A check on a whole row lists the
columns that it reads under `statistics["columns"]`.
"""
