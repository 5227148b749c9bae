from ._cli.main import as_process

if __name__ == "__main__":
    as_process()
