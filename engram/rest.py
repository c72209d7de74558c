"""The name under which units installed by 0.1.0 run `engram.service.park_body`."""

from engram.service.park_body import main

if __name__ == "__main__":
    main()
