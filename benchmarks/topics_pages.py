"""Model-labelled topics of real pages in DATA/pages, by id. Only pages whose opening shows a plain topic are here."""

TOPIC_OF = {
    page: topic
    for topic, pages in {
        "autos": (
            "cwced-zh/6820ebe7-83ad-4876-babc-dcc92bf7d2df cwced-zh/8baa71e3-7cfa-4850-bb54-c6db4e0c3b70 "
            "cwced-zh/93498c29-594f-4e98-a1e9-f34fa8706d7c magic-article/23942aabb8b28ada zyte/9ebb3af65694a953 "
            "zyte/06ee193de4bd611f zyte/3cb22bfabed8de71 "
        ),
        "business": (
            "cwced-zh/2397c95d-2de8-4ca5-a569-4fffd20b9d50 cwced-zh/d232c5df-4a6a-47f7-8c63-2dd47719ffe7 "
            "cwced-zh/2168485b-0614-4e1e-b88e-289bde57e5f0 cwced-zh/8cb7b39d-4a06-4cad-bc50-0f63304267f3 "
            "cwced-zh/7c6d2080-5ab9-4385-9c0e-e1c8ed06efd3 cwced-zh/ebe9df29-f5ed-4b45-ab31-afad5cac3ad1 "
            "magic-article/21475f4bb9752111 magic-article/6558a82cd7af98f9 magic-article/ea5bdb58d64b345d "
            "magic-article/1f930df31eb35178 magic-article/3ef3b4e65fab1f38 magic-article/42076fe0b7e33462 "
            "magic-article/2dd9425ba67be652 magic-article/e25d0dd87c529dc7 wcxb/2362 wcxb/4657 wcxb/0294 wcxb/4460 "
            "wcxb/0373 wcxb/4268 wcxb/0343 wcxb/0526 zyte/c582d3b772578e8f zyte/374ac9a59a85196c "
            "zyte/ffc109d474fdee1a zyte/51374560f40088e2 zyte/bc13ff87b2630ffb zyte/06e5123e4ef7cfb4 "
        ),
        "culture": (
            "cwced-zh/d7605742-925f-46b5-b081-4f5bc0aa899d cwced-zh/fad52388-1fe2-4885-ba54-52232a4b0534 "
            "cwced-zh/b70f455d-50d6-4c8c-a450-07d8e5ca2e06 cwced-zh/f51248cc-bb27-49ba-a159-975795c3ea11 "
            "magic-article/931ec5cf06d4cf66 magic-article/19851fb2dac0a2fa magic-forum/6db2e2d672d8b4fe wcxb/1708 "
            "zyte/33fe2471fd553c65 zyte/5211188428849a31 "
        ),
        "education": (
            "cwced-zh/0df12126-cd86-46a7-a00b-4d024a7a0954 cwced-zh/274a65d9-46df-45be-b9f6-4d18ba911427 "
            "cwced-zh/91bdf33e-0e9e-4495-a0fa-aba45ff43fef cwced-zh/b26fbb82-9d98-42f0-af75-7439c1706bcd "
            "magic-article/9c642bd57e7c44cd magic-forum/d6d39f43bca57092 wcxb/0312 wcxb/0113 wcxb/0210 "
            "zyte/7de5241947a5f714 "
        ),
        "entertainment": (
            "cwced-zh/6dc2d508-abb9-467c-bbea-1fedfcec5f9d magic-article/3e863fa9ac341618 zyte/70cb2d5bca75ab5a "
            "zyte/35b158918c676ff2 zyte/55bb6340e3d7dd86 zyte/3d8f3404cf975af8 zyte/34a7328535ad4e60 "
            "zyte/785affa2c34e6e48 "
        ),
        "family": ("cwced-zh/c3a80850-3246-416e-af1e-2ab747c4615c "),
        "fashion": ("wcxb/0581 "),
        "food": ("wcxb/4161 wcxb/0024 wcxb/0200 zyte/0e014df693f18282 zyte/4219d096902dad9f "),
        "games": ("wcxb/3067 wcxb/3068 zyte/680c2848e94a96f9 zyte/aade2ec8d1e7b091 zyte/e100c9612ad8495d "),
        "health": (
            "cwced-zh/47f387e6-6467-41fd-a165-b13c1171c6e7 cwced-zh/c4d032a1-45cd-4c77-a84e-90e2f8895039 "
            "magic-article/45fcfa7d6741f436 wcxb/0589 wcxb/4574 wcxb/4796 wcxb/4558 zyte/5f03fc173ebc6abd "
            "zyte/ba4dfe2d3e817ff7 zyte/a078b3656adc0295 zyte/7bb1ca9035431384 zyte/e593d7fe88f9f5cd "
            "zyte/9eef8162bbb67b0b "
        ),
        "home": ("wcxb/4553 wcxb/0236 wcxb/0121 "),
        "military": (
            "cwced-zh/f70d9c97-9d64-415e-a7e4-840c9258eaf5 magic-article/7e99760d0920deb0 zyte/7916ecca969ffdd8 "
        ),
        "politics": (
            "cwced-zh/0ef8393b-0415-494c-b608-1d45bb33c6fb cwced-zh/e3f3b532-95de-433e-a4b5-ad51bb981c96 "
            "cwced-zh/36efbc69-53dd-4d58-9e67-0353e2a1a7ec magic-article/cc1897c3d68906d2 "
            "magic-article/4e55eac42f97a6d9 magic-article/e751800204690e10 magic-article/aa1432d872173fe8 "
            "magic-article/b931df70657ce14d magic-article/7fbc6805c3fb26a9 magic-article/39dd62c5ba88ab41 "
            "zyte/e7994d5500875202 zyte/624fcd903d56fc70 zyte/f5c90a6d5253c3a2 zyte/d90bda7ed14df195 "
            "zyte/5fa3154ec031ab35 "
        ),
        "science": (
            "cwced-zh/455de1c0-8332-4c76-aca6-724d22f840fd magic-article/acce09a6bb58986c "
            "magic-article/83bd4dfc1e736b9a zyte/42aad16bde928862 zyte/b37be3535e1fb61e zyte/bdb56ac83513635d "
            "zyte/686bb170effe273e "
        ),
        "society": (
            "cwced-zh/d8d4c4ec-dc2a-420f-a9f8-5e8ee597b965 magic-article/1b929fec5b591f38 "
            "magic-forum/177560436e1c0ec0 magic-article/0d18823b30fc212d zyte/dc7ccccc1f34eb29 "
            "zyte/c7e39ac49fa1235f zyte/e372e42c0a3df7b8 zyte/5caf91b8a4423735 zyte/c58aa507c4deebd6 "
        ),
        "sports": (
            "magic-article/0eebc3efd1797949 magic-article/9a0e481ae0f33a2e zyte/65ce3a4577a03069 "
            "zyte/358cc4a080456476 zyte/921019755f4a96ac zyte/0d46122928b6f468 zyte/88c328b68b038a62 "
            "zyte/264dc3ae31249cb1 "
        ),
        "technology": (
            "cwced-zh/54e89e4e-6d47-424f-b172-12b7e360c25c magic-article/d231b17088855d54 "
            "magic-forum/df28ea9a48811ae7 magic-forum/f8a495be9c3382fb magic-forum/3a43c342657cab39 "
            "magic-forum/81abaa708d7b56f8 magic-forum/7b01ccf33237e2a5 magic-forum/a2323d652d0eaf1b "
            "magic-forum/20373e03defc0ad0 magic-forum/6897d6ef37e9d530 magic-forum/ed1ddec0eeff4877 "
            "magic-forum/5d5c1f0e282cdb38 magic-forum/d6f33ea298eb1131 wcxb/0270 wcxb/4377 wcxb/4431 wcxb/0450 "
            "wcxb/0467 wcxb/0381 wcxb/4603 wcxb/4265 wcxb/2858 wcxb/0490 wcxb/0504 wcxb/0664 wcxb/0300 wcxb/0678 "
            "wcxb/4859 wcxb/0681 zyte/ad826691a8a2f9c4 zyte/65bf3048b500bbd8 zyte/5fa5679de56c43ed "
            "zyte/232a43fb15abde80 zyte/5fbc7ccb504c755a "
        ),
        "travel": ("cwced-zh/a6e8b739-734a-4962-b1e3-b5ac29ecf4ab magic-article/9af148c8013298ff wcxb/4698 "),
    }.items()
    for page in pages.split()
}
