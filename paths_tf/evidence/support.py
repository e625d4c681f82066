"""The support that the training graph gives to the candidates of a question (subject, relation).

Three kinds of rule give it:
- a path rule: a chain of relations from the subject to the candidate;
- a peer rule: others that have one of the subject's edges have the candidate as an answer;
- a trait rule: others that have one of the candidate's edges are answers of this question.
"""

from common.arrays import Floats, Ints
from paths_tf.evidence.fans import Fans, edges_by, edges_from, inverse, stride
from paths_tf.evidence.kernels import inlined, kernel
from paths_tf.evidence.rules import STRENGTHS
from paths_tf.evidence.tally import OVERLAPS, Supports, Tally, clear, touch
from paths_tf.evidence.walk import list_paths

#: Bounds at hubs: of an entity's edges, of the peers by one edge, and of the answers they vote for.
MOST_EDGES, MOST_PEERS, MOST_VOTES = 256, 200, 2048
#: The same for the edges of all known answers together.
MOST_TRAITS = 2**17
#: Failures added to the cases of a peer rule and of a trait rule.
PEER_DOUBT, TRAIT_DOUBT = 3, 2
KINDS_OF_OVERLAP, KINDS_OF_STRENGTH = len(OVERLAPS), len(STRENGTHS)


@kernel
def gather_support(
    fans: Fans,
    rules: tuple[float, Ints, Ints, Floats],
    overlaps: tuple[Ints, Ints, Floats],
    questions: Ints,
    shortlists: Ints,
    fixed: int,
    supports: Supports,
    tally: Tally,
) -> None:
    """Fill `supports` for `shortlists`, whose places from `fixed` go to the graph's favourites.

    Args:
        rules: the reach, and the `first`, `codes` and `strengths` of `Rules`.
        overlaps: a CSR matrix with a row for each question, as from `Wording`.
    """
    reach, first, codes, strengths = rules
    starts, columns, values = overlaps
    for number in range(len(questions)):
        subject, relation = questions[number, 0], questions[number, 1]
        low, high = first[relation], first[relation + 1]
        _add_paths(fans, subject, relation, reach, codes[low:high], strengths[low:high], tally)
        _add_peers(fans, subject, relation, tally)
        for place in range(starts[number], starts[number + 1]):
            entity, kind = divmod(columns[place], KINDS_OF_OVERLAP)
            touch(tally, entity).words[kind] = values[place]
        shortlist = shortlists[number]
        if fixed < len(shortlist):
            _shortlist_favourites(fans, subject, relation, shortlist, fixed, tally)
        _add_traits(fans, subject, relation, shortlist, tally)
        _add_degrees(fans, subject, relation, shortlist, tally)
        for place in range(len(shortlist)):
            supports[number, place] = tally.supports[shortlist[place]]
        clear(tally)


@kernel
def _add_paths(
    fans: Fans,
    subject: int,
    relation: int,
    reach: float,
    codes: Ints,
    strengths: Floats,
    tally: Tally,
) -> None:
    rule, place, known = 0, 0, False
    for row in range(1, list_paths(fans, subject, reach, tally.paths)):
        path = tally.paths[row]
        if path.rule != rule:
            rule, place, left = path.rule, 0, len(codes)
            while left > 1:
                place += left // 2 * (codes[place + left // 2] <= rule)
                left -= left // 2
            known = left > 0 and codes[place] == rule
        own = touch(tally, path.end)
        if path.length == 1:
            strength = strengths[place, 0] if known else 0
            own.link_count += rule != relation + 1
            own.link_best = max(own.link_best, strength)
            own.link_sum += strength
            continue
        own.path_nearness += 1 / path.spread
        own.path_count[min(path.length - 2, 2)] += 1
        if known:
            own.path_second = max(own.path_second, min(own.path_best[0], strengths[place, 0]))
            for kind in range(KINDS_OF_STRENGTH):
                chance = min(strengths[place, kind] * (path.directness if kind % 2 else 1), 1)
                own.path_best[kind] = max(own.path_best[kind], chance)
                own.path_sum[kind] += chance
            own.path_short += strengths[place, 0] * (path.length == 2)


@kernel
def _add_peers(fans: Fans, subject: int, relation: int, tally: Tally) -> None:
    low, high = edges_from(fans, subject)
    step, answers = stride(high - low, MOST_EDGES), _size(edges_by(fans, subject, relation))
    for edge in range(low, high, step):
        first, last = fans.first_edge[fans.back[edge]], fans.first_edge[fans.back[edge] + 1]
        peers, votes, voted = 0, 0, 0
        for other in range(first, last, stride(last - first, MOST_PEERS)):
            peer = fans.end[other]
            start, stop = edges_by(fans, peer, relation)
            if peer == subject or start == stop or votes + stop - start > MOST_VOTES:
                continue
            peers, votes = peers + 1, votes + stop - start
            for answer in range(start, stop):
                entity = fans.end[answer]
                if not tally.votes[entity]:
                    tally.voted[voted], voted = entity, voted + 1
                tally.votes[entity] += 1
        is_asked = fans.relation[fans.back[edge]] == inverse(fans, relation)
        rarity = step * fans.directness[edge] * peers / max(votes, 1)
        for place in range(voted):
            entity = tally.voted[place]
            own, hits = touch(tally, entity), tally.votes[entity]
            strength = hits / (peers + PEER_DOUBT)
            own.peer_second = max(own.peer_second, min(own.peer_best, strength))
            if strength > own.peer_best:
                own.peer_best, own.peer_edge = strength, edge
                own.peer_hits, own.peer_cases = hits, peers
            own.peer_mean += strength * step / (high - low)
            own.peer_votes += strength**3
            own.peer_asked += strength * step * is_asked / max(answers, 1)
            own.peer_rare += strength * rarity
            own.peer_edges += step / (high - low)
            tally.votes[entity] = 0


@kernel
def _add_traits(fans: Fans, subject: int, relation: int, shortlist: Ints, tally: Tally) -> None:
    _count_holders(fans, subject, relation, 1, tally.holders)
    for place in range(len(shortlist)):
        candidate = shortlist[place]
        own = touch(tally, candidate)
        low, high = edges_from(fans, candidate)
        step = stride(high - low, MOST_EDGES)
        for edge in range(low, high, step):
            fan = fans.back[edge]
            hits = tally.holders[fan]
            if hits and fans.end[edge] != subject:
                others = fans.first_edge[fan + 1] - fans.first_edge[fan] - 1
                strength = hits / (others + TRAIT_DOUBT)
                if strength > own.trait_best:
                    own.trait_best, own.trait_edge = strength, edge
                    own.trait_hits, own.trait_cases = hits, others
                own.trait_mean += strength * step / (high - low)
                own.trait_votes += strength**2
    _count_holders(fans, subject, relation, -1, tally.holders)


@kernel
def _count_holders(fans: Fans, subject: int, relation: int, sign: int, holders: Ints) -> None:
    """For each fan, how many of its ends are known answers."""
    first, last = edges_by(fans, subject, relation)
    room = MOST_TRAITS
    for answer in range(first, last):
        low, high = edges_from(fans, fans.end[answer])
        if high - low <= room:
            room -= high - low
            for edge in range(low, high):
                holders[fans.back[edge]] += sign


@kernel
def _add_degrees(fans: Fans, subject: int, relation: int, shortlist: Ints, tally: Tally) -> None:
    for place in range(len(shortlist)):
        candidate = shortlist[place]
        own = touch(tally, candidate)
        own.count[0] = candidate == subject
        own.count[1] = _size(edges_from(fans, subject))
        own.count[2] = _size(edges_from(fans, candidate))
        own.count[3] = _size(edges_by(fans, subject, relation))
        own.count[4] = _size(edges_by(fans, candidate, inverse(fans, relation)))


@inlined
def _size(edges: tuple[int, int]) -> int:
    return edges[1] - edges[0]


@kernel
def _shortlist_favourites(
    fans: Fans, subject: int, relation: int, shortlist: Ints, fixed: int, tally: Tally
) -> None:
    """Places that no supported entity takes stay with the model's next best."""
    low, high = edges_by(fans, subject, relation)
    for edge in range(low, high):
        touch(tally, fans.end[edge]).barred = True
    for place in range(fixed):
        touch(tally, shortlist[place]).barred = True
    room, count = len(shortlist) - fixed, 0
    keys, chosen, least = tally.keys, tally.voted, 0.0
    for place in range(1, tally.touched[0] + 1):
        own = tally.supports[tally.touched[place]]
        key = own.link_best + own.path_best[0] + own.path_sum[3] + own.peer_best / 2
        own.promise = key = key + own.peer_mean + (own.words[0] + own.words[1] + own.words[2]) / 10
        if key > least and not own.barred:
            spot, count = min(count, room - 1), min(count + 1, room)
            while spot and keys[spot - 1] < key:
                keys[spot], chosen[spot], spot = keys[spot - 1], chosen[spot - 1], spot - 1
            keys[spot], chosen[spot] = key, tally.touched[place]
            least = keys[count - 1] if count == room else 0.0
    for spot in range(count):
        tally.supports[chosen[spot]].barred = True
    for place in range(fixed, len(shortlist)):
        if count < room and not tally.supports[shortlist[place]].barred:
            chosen[count], count = shortlist[place], count + 1
    if count == room:  # or else there are too few unknown answers, and the model has listed all
        for spot in range(room):
            shortlist[fixed + spot] = chosen[spot]
