from . import assets, chat, check, docs, sign_ins

blueprints = [assets.blueprint, chat.blueprint, check.blueprint, docs.blueprint, sign_ins.blueprint]
