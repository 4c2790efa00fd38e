/* Events that repeat are read as the tokenizer would read them, whole or broken. */
#include "same_events.h"

enum { TRACES = 600, EVENTS = 150 };

/* With ' for a quote, # for a value that changes, and % for one that seldom does. */
static const char *const patterns[] = {
    "{'ph':'X','cat':'kernel','name':'k%','pid':0,'tid':%,'ts':#,'dur':#,"
    "'args':{'External id':#,'device':%,'correlation':#,'grid':[#,1,#]}}",
    "{\n  'ph': 'X', 'cat': 'cpu_op', 'name': 'aten::mm', 'pid': 1, 'tid': 1,\n  'ts': #, 'dur': #,\n"
    "  'args': {'External id': #, 'Concrete Inputs': ['#'], 'Input type': ['float'], 'Input Dims': [[%]]}\n}",
    "{'ph':'X','cat':'cpu_op','name':'aten::convolution','pid':1,'tid':1,'ts':#,'dur':#,"
    "'args':{'Concrete Inputs':['%'],'Input type':['float'],'Input Dims':[[2]]}}",
    "{'ph':'X','cat':'cpu_op','name':'c10d::send','pid':1,'tid':1,'ts':#,'dur':#,"
    "'args':{'Concrete Inputs':['','','%'],'Input type':['float'],'Input Dims':[[2]]}}",
    "{'name': 'Memcpy', 'pid': 3, 'tid': 2, 'ts': '#', 'dur': #, 'ph': 'X', 'args': {'notify_id': '#', "
    "'transport type': 'SDMA', 'src rank': %, 'size(Byte)': %, 'connection_id': #, 'rank': %}}",
    "{'ph':'B','name':'open\\u004%','pid':1,'tid':2,'ts':#,'ts':#,'args':{'step':%,'note':'\\u00#'}}",
    "{'ph':'s','cat':'HostToDevice','name':'HostToDevice#','id':'#','pid':1,'tid':%,'ts':'#'}",
    "{'ph':'f','cat':'ac2g','name':'ac2g','id':#,'pid':0,'tid':7,'ts':#,'bp':'e'}",
    "{'ph':'f','cat':'other','name':'arrow','id':#,'pid':#,'tid':7,'ts':#}",
    "{'ph':'C','name':'AI Core Freq','pid':5,'tid':0,'ts':#,'args':{'MHz':#}}",
    "{'ph':'C','name':'load','id':%,'pid':5,'tid':0,'ts':#,'args':{'value':#,'acc_id':#}}",
    "{'ph':'C','name':'heat','pid':5,'tid':0,'ts':#,'args':{'device':%,'bytes':%}}",
    "{'ph':'C','name':'many','pid':5,'tid':0,'ts':#,'args':{'a':#,'b':#,'c':#}}",
    "{'ph':'i','name':'[memory]','pid':1,'tid':1,'ts':#,'args':{'Total Reserved':#,'Total Allocated':#,"
    "'Bytes':#,'Addr':#,'Device Id':%,'Device Type':%}}",
    "{'ph':'X','name':'wide','args':{'a':#,'b':#,'c':#,'d':#,'e':#,'f':#,'g':#,'h':#,'i':#,'j':#,'k':#,"
    "'l':#,'m':#,'n':%,'o':%},'ts':#,'dur':#}",
    "{'ph':'b','cat':'net','name':'fetch','id':%,'pid':1,'tid':1,'ts':#}",
    "{'ph':'M','name':'thread_name','pid':1,'tid':%,'args':{'name':'thread #'}}",
};

static void put_value(struct buf *text)
{
    static const char *const odd[] = {"",    "0",    "007", "-1",   "-12.5", "1e3",       "1e400", "2.",
                                      "NaN", "\"\"", "[]",  "null", "\"7\"", "{\"a\":1}", "1 ",    "\xff"};
    if (!random_below(40)) {
        buf_text(text, odd[random_below(COUNT_OF(odd))]);
        return;
    }

    buf_int(text, random_below(random_below(4) ? 1000 : INT64_C(1) << random_below(63)));
    if (!random_below(3)) {
        buf_char(text, '.');
        buf_int(text, random_below(2000));
    }
}

static void put_event(struct buf *text, const char *pattern)
{
    size_t start = text->n;
    for (const char *p = pattern; *p; p++) {
        if (*p == '#')
            put_value(text);
        else if (*p == '%')
            buf_int(text, random_below(8) ? 1 : random_below(12));
        else
            buf_char(text, (char)(*p == '\'' ? '"' : *p));
    }

    static const char damage[] = "\"\\,:{}[]0. \n\x01";
    if (text->n > start && !random_below(25))
        text->p[start + (size_t)random_below((int64_t)(text->n - start))] =
            damage[random_below(sizeof damage)];
    buf_text(text, ",\n");
}

/* Adds the event, which it frees. Returns whether the cache held it. */
static bool hits(struct chrome_part *part, char *event)
{
    struct buf text = {0};
    buf_text(&text, event);
    pad_for_parsing(&text);
    xfree(event);

    enum event_result result;
    struct json j = {.end = text.p + text.n, .lenient = true};
    const char *end = repeats_take(part, text.p, j.end, &result);
    CHECK((end ? end : chrome_event(part, &j, text.p, &result)) == j.end);

    buf_free(&text);
    return end != NULL;
}

/* The comparison would hold for a cache that never hits, too. */
static void check_that_it_hits(void)
{
    struct chrome_part part = {.repeats = repeats_new()};
    timeline_init(&part.timeline);

    for (long i = 0, ts = 1; i < 8; i++, ts *= 7) {
        CHECK(hits(&part, xprintf("{\"ph\":\"X\",\"name\":\"a\",\"ts\":%ld,\"dur\":2.5}", ts)) == (i >= 2));
        CHECK(vec_last(&part.timeline.events)->ts == ts * 1000 &&
              vec_last(&part.timeline.events)->dur == 2500);
    }
    chrome_part_free(&part);
}

/* In no order, and with a number that nobody reads. */
static void check_that_it_finds_the_unexpected(void)
{
    enum { NAMES = 200, LEARNING = 20 * NAMES };
    struct chrome_part part = {.repeats = repeats_new()};
    timeline_init(&part.timeline);

    int misses = 0;
    for (int i = 0; i < 2 * LEARNING; i++) {
        char *event = xprintf("{\"ph\":\"X\",\"name\":\"op %d\",\"ts\":%d,\"dur\":1,\"args\":{\"index\":%d}}",
                              (int)random_below(NAMES), i, i);
        misses += !hits(&part, event) && i >= LEARNING;
    }
    CHECK(misses < LEARNING / 100);
    chrome_part_free(&part);
}

int main(void)
{
    check_that_it_hits();
    check_that_it_finds_the_unexpected();

    struct buf text = {0};
    for (int trace = 0; trace < TRACES; trace++) {
        int64_t first = random_below(COUNT_OF(patterns)), count = 1 + random_below(5);
        text.n = 0;
        for (int i = 0; i < EVENTS; i++)
            put_event(&text, patterns[(size_t)(first + random_below(count)) % COUNT_OF(patterns)]);

        text.n -= (size_t)random_below(100);
        check_same_events(buf_str(&text));
    }
    buf_free(&text);
    return 0;
}
