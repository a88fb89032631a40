from flask import Blueprint

blueprints: list[Blueprint] = []
