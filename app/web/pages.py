from . import assets, chat, sign_ins

blueprints = [assets.blueprint, chat.blueprint, sign_ins.blueprint]
