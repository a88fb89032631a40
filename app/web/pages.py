from . import assets, chat, docs, sign_ins

blueprints = [assets.blueprint, chat.blueprint, docs.blueprint, sign_ins.blueprint]
