/* Which ranks the job has, and which belong to each group. */
#include "base/sort.h"
#include "hang/state.h"

/* Fills `members`, and makes room for them in the job. A list with a number that is no rank is left empty. */
static void read_members(struct hang *hang, uint32_t list, int_vec *members)
{
    members->n = 0;
    parse_ints(name_text(hang->names, list), members);
    sort_unique(members);

    if (members->n && members->v[0] >= 0 && *vec_last(members) < HANG_MAX_RANKS)
        grow_ranks(hang, *vec_last(members) + 1);
    else
        members->n = 0;
}

void hang_take_groups(struct hang *hang, const struct dump *dump)
{
    vec_each (listed, &dump->groups) {
        if (listed->name) {
            struct group *group = map_at(&hang->groups, KEY(listed->name));
            if (!group->listed)
                read_members(hang, listed->ranks, &group->members);
            group->listed = group->members.n > 0;
        } else if (listed->ranks != hang->unnamed_members) {
            int_vec members = {0};
            read_members(hang, listed->ranks, &members);
            hang->unnamed_members = listed->ranks;
            vec_free(&members);
        }
    }

    vec_each (progress, &hang->ranks.v[dump->rank].progress) {
        if (!progress->group)
            continue;

        struct group *group = map_at(&hang->groups, KEY(progress->group));
        group->name = progress->group;
        group->local_group = progress->local_group;
        if (!group->listed)
            vec_push(&group->members, dump->rank);
        if (!progress->from_status)
            group->finished = MAX(group->finished, progress->finished);
    }

    vec_each (channel, &hang->ranks.v[dump->rank].channels)
        map_at(&hang->groups, KEY(channel->group))->has_transfers = true;

    uint32_t world = intern_find(hang->names, STR("default_pg"));
    vec_each (entry, &dump->calls)
        if (entry->group && entry->group_desc == world)
            map_at(&hang->groups, KEY(entry->group))->is_world = true;
}

/* Groups that their members number alike were made by one loop of the program, and mostly have one size. */
struct family {
    size_t groups, size, members;
    const struct group *largest;
};

static bool has_dump(const struct hang *hang, int64_t rank)
{
    return rank < (int64_t)hang->ranks.n && hang->ranks.v[rank].has_dump;
}

/* Whether `model`, moved by `shift` ranks, has all known members of the group, and else only ranks with no
 * dump. */
static bool fits(const struct hang *hang, const struct group *group, const struct group *model, int64_t shift)
{
    size_t known = 0;

    vec_each (member, &model->members) {
        int64_t rank = *member + shift;
        if (known < group->members.n && rank == group->members.v[known])
            known++;
        else if (rank < 0 || rank >= HANG_MAX_RANKS || has_dump(hang, rank))
            return false;
    }
    return known == group->members.n;
}

/* Fills a group that is short of members after the pattern of a whole one, if only one position fits.
 * Positions within the known ranks go before those that need more ranks. */
static void fill_like(struct hang *hang, struct group *group, const struct group *model)
{
    int64_t shift = 0, inside = 0, outside = 0;

    vec_each (member, &model->members) {
        int64_t trial = group->members.v[0] - *member;
        if (!fits(hang, group, model, trial))
            continue;

        if (*vec_last(&model->members) + trial < (int64_t)hang->ranks.n)
            inside++;
        else if (inside || outside++)
            continue;
        shift = trial;
    }
    if ((inside ? inside : outside) != 1)
        return;

    group->members.n = 0;
    vec_each (member, &model->members)
        vec_push(&group->members, *member + shift);
    grow_ranks(hang, *vec_last(&group->members) + 1);
    group->complete = true;
}

static void infer_members(struct hang *hang)
{
    MAP(struct family) families = {0};

    vec_each (group, &hang->groups) {
        sort_unique(&group->members);
        if (group->listed || group->is_world)
            continue;

        struct family *family = map_at(&families, KEY(group->local_group));
        family->groups++;
        family->members += group->members.n;
        if (group->members.n > family->size) {
            family->size = group->members.n;
            family->largest = group;
        }
    }

    vec_each (group, &hang->groups) {
        if (group->listed || group->is_world || !group->members.n)
            continue;

        const struct family *family = map_find(&families, KEY(group->local_group));
        if (group->members.n < family->size)
            fill_like(hang, group, family->largest);
        else
            group->complete = family->size > 1 && family->members == (size_t)hang->verdict.dumps &&
                              (family->groups > 1 || family->members == hang->ranks.n);
    }
    map_free(&families);
}

/* Each transfer counts at both of its ends, so the members' counts add up to an even number. If those made do
 * and those finished do not, no call was left out, and one end has not finished what the other has. */
static bool has_half_finished(const struct hang *hang, const struct group *group)
{
    bool odd_made = false, odd_open = false;

    vec_each (member, &group->members) {
        const struct rank *rank = &hang->ranks.v[*member];
        const struct progress *progress = progress_in(rank, group->name);
        if (!progress || progress->open_transfers == NONE || rank->has_batches)
            return false;

        odd_made ^= progress->transfers % 2 != 0;
        odd_open ^= progress->open_transfers % 2 != 0;
    }
    return !odd_made && odd_open;
}

void complete_groups(struct hang *hang)
{
    infer_members(hang);

    vec_each (group, &hang->groups) {
        if (group->is_world && !group->listed) {
            group->members.n = 0;
            for (size_t rank = 0; rank < hang->ranks.n; rank++)
                vec_push(&group->members, (int64_t)rank);
        }
        group->complete |= group->listed || group->is_world;
        group->is_world = group->complete && group->members.n == hang->ranks.n;
        group->half_finished = group->complete && group->has_transfers && has_half_finished(hang, group);
    }

    for (size_t rank = 0; rank < hang->ranks.n; rank++)
        if (!hang->ranks.v[rank].has_dump)
            vec_push(&hang->missing, (int64_t)rank);
}
