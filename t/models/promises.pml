/*
 * What the models of both editions check: no repeat, no descent, and no lock
 * that is kept for good.
 *
 * An ID is its tick times PER_TICK, plus its place in the tick.  There is no
 * list of IDs: any one that is returned may become the watched one, and spin
 * tries each.  A caller can stall between any two steps, for any time.  A step
 * that nobody else can see is joined to the one before, so an ID is returned at
 * the first moment at which it could be, which is the hardest case.
 *
 * Each model lists its guards.  scripts/test models checks it whole, and then
 * without each of them.  To see one of the counterexamples:
 *
 *	  spin -DREMOVED=flush -run -DNOREDUCE -DBFS extension.pml
 *	  spin -DREMOVED=flush -t -p -g extension.pml
 */
#define CALLERS 3
#define PER_TICK 2
#define NONE 255

#ifndef REMOVED
#define REMOVED 0
#endif
#define GUARD(name) (REMOVED != name)

#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define WHEN(condition, steps) if :: condition -> steps :: else fi

byte watched = NONE;
bool in_call[CALLERS];
bool began_later[CALLERS];	/* the call began after the watched ID was returned */
bool repeat, descent, kept_lock;

/* A caller's connection is cancelled or terminated, or its process dies in a crash. */
#define CANCEL 0
#define KILL 1
chan signal = [0] of { byte, bit };

#define NO_CALLS (!in_call[0] && !in_call[1] && !in_call[2])

inline begin_call()
{
	in_call[me] = true;
	began_later[me] = (watched != NONE)
}

inline return_id(id)
{
	repeat = (id == watched);
	assert(!repeat);
	descent = (began_later[me] && id < watched && MUST_ASCEND);
	assert(!descent);
	if
	:: watched == NONE -> watched = id
	:: skip
	fi
}

/* What follows a call is up to its client, which may stay idle, or never read what it is sent. */
inline wait_for_client(holds_lock)
{
	kept_lock = (holds_lock);
	assert(!kept_lock);
	in_call[me] = false;
	began_later[me] = false
}
