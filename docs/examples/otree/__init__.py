"""An oTree app that asks the problems of conditions.csv, which goes beside this file."""

import csv
import random
from pathlib import Path

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models

with Path(__file__).with_name("conditions.csv").open(encoding="utf-8-sig", newline="") as file:
    ROWS = list(csv.DictReader(file))


class C(BaseConstants):
    NAME_IN_URL = "choices"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = len(ROWS)


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    problem = models.StringField()
    choice = models.StringField()


def row_of(player):
    """Each participant has a random order of their own."""
    return random.Random(player.participant.code).sample(ROWS, len(ROWS))[player.round_number - 1]


class Choose(Page):
    form_model = "player"
    form_fields = ["choice"]  # noqa: RUF012

    @staticmethod
    def vars_for_template(player):
        return row_of(player)

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.problem = row_of(player)["problem"]


page_sequence = [Choose]
