# Scores the array of one job's `finding` and `job` records against $truth[0].
# A verdict is right if it names exactly the faulty ranks, each with the cause and the function. A fault that rotates needs
# a rotating finding that fits, and a fault of the whole job any finding that fits. A healthy job may name no rank.
$truth[0] as $planted
| def fits: .cause == $planted.cause and (.site // "" | contains($planted.function // ""));
  first(.[] | select(.type == "job") | .after_fixes // .wall) as $promised
| map(select(.type == "finding"))
| map(select(.rank != null and (.rank | IN($planted.also_slowed[]?) | not))) as $named
| map(select(.rotating)) as $rotating
| {
    name: $name,
    faulty: ($planted.cause != null),
    right: (
        if ($named | map(.rank) | sort) != $planted.ranks or ($rotating != []) != $planted.rotating then false
        elif $planted.cause == null then true
        elif $named != [] then $named | all(fits)
        elif $rotating != [] then $rotating | any(fits)
        else any(fits)
        end
    ),
    error: ($promised / $planted.step_without - 1 | fabs),
    found: map([.rank, .cause, .site])
}
