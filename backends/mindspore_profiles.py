def claims(name):
    return {}
