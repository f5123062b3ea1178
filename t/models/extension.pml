/*
 * The extension's protocol: the lease and the mark of src/generator/lease.c.
 *
 * The generator in shared memory only grows.  A crash takes it away, so no ID is
 * returned until a mark above it is flushed, and the next generator waits for
 * the clock to reach that mark.
 *
 * The clock may show any tick at each reading, which covers every way in which
 * it can step.  Where a call would wait or be refused, it ends with no ID.
 *
 * Left out: the record and settings, so there is one format and one node;
 * snowflake_reset(), which gives up the promises; scripts that lower the mark or
 * lock the sequences; slots promised to waiters, and max_drift, which only make
 * a call take a later slot or none; the processor's memory order.
 */
#define MUST_ASCEND true
#include "promises.pml"

#define TICKS 4
#define LEASE 2		/* LEASE_MS, in ticks */
#define MARGIN 1	/* RENEW_MS */

mtype = {
	next_only_grows,		/* generator_take() does not follow the clock back */
	lease_ends,				/* nor go past the end of the caller's lease */
	floor,					/* lease_floor(): another generator's mark is waited out */
	new_token,				/* draw_token(): after a restart, the generator is another one */
	lock,					/* state_with_lock(): one caller at a time reads and writes the mark */
	flush,					/* mark_save() flushes the mark that it writes */
	flush_old_mark,			/* and one that it finds, which a script may have set */
	offer_after_flush,		/* cover_tick() lets others use a lease only once it is durable */
	offer_is_ours,			/* borrow_lease() checks whose lease it finds */
	advance_ends_leases,	/* advance_mark() ends them before it lowers the mark */
	unlock_before_error,	/* state_with_lock(): PostgreSQL sends an error before it releases locks */
	hold_interrupts			/* lock_and_run(): and a FATAL cannot be caught */
};

/* Each run has one of these beside the callers. */
mtype:neighbour = { a_script, another_database, an_advance, a_standby };
mtype:neighbour beside;

/* The database as its pages have it, as its flushed WAL has it, and as the standby has it. */
typedef Stored { byte mark; bool has_watched_row };
Stored page, disk, standby;
#define COPY(to, from) to.mark = from.mark; to.has_watched_row = from.has_watched_row

/*
 * What a crash takes.  A lease is the tick at which it ends.  Every caller may
 * use the longest that any of them holds, which allows all that its own would.
 */
byte next, offer, lease, holder = NONE;
bool token_is_ours, offer_is_foreign;

#define ANY_TICK select(now : 0 .. 3)

inline generator_take(end)
{
	slot = (GUARD(next_only_grows) -> MAX(next, now * PER_TICK) : now * PER_TICK);
	if
	:: slot / PER_TICK < TICKS && (slot / PER_TICK < end || !GUARD(lease_ends)) -> next = slot + 1
	:: else -> slot = NONE
	fi;
	now = 0
}

inline generator_new_version() { lease = 0; offer = 0 }

inline offer_lease() { offer = mark; offer_is_foreign = false }

inline end_call()
{
	WHEN(slot != NONE, return_id(slot));
	wait_for_client(holder == me);
	slot = NONE; now = 0; mark = 0; renews = false
}

inline take_slot() { atomic { begin_call(); ANY_TICK; generator_take(lease); end_call() } }

inline borrow_lease() { WHEN(!offer_is_foreign || !GUARD(offer_is_ours), lease = MAX(lease, offer)) }

/* Callers are alike, so the holder may as well be 0. */
inline state_with_lock()
{
	atomic { me < 2 && !GUARD(lock) || me == 0 && holder == NONE -> holder = me; begin_call(); mark = page.mark }
}

inline cover_tick()
{
	atomic {
		renews = !token_is_ours || slot / PER_TICK >= mark - MARGIN;
		WHEN(renews, mark = slot / PER_TICK + 1 + LEASE; page.mark = mark; token_is_ours = true);
		WHEN(!GUARD(offer_after_flush), offer_lease())
	}
	atomic { WHEN((renews -> GUARD(flush) : GUARD(flush_old_mark)), COPY(disk, page)); renews = false }
	atomic { offer_lease(); lease = MAX(lease, mark - MARGIN); mark = 0 }
}

inline take_under_lock()
{
	state_with_lock();
	atomic {
		ANY_TICK;
		if
		:: token_is_ours || now >= mark || !GUARD(floor) -> generator_take(TICKS)
		:: now = 0; WHEN(!GUARD(unlock_before_error), end_call())	/* too early, or an error */
		fi
	}
	WHEN(slot != NONE, cover_tick());
	atomic { holder = NONE; end_call() }
}

/* Past an ID of the tick "now". */
inline advance_mark()
{
	state_with_lock();
	atomic { ANY_TICK; WHEN(next / PER_TICK <= now && GUARD(advance_ends_leases), generator_new_version()) }
	atomic {
		page.mark = (token_is_ours && next / PER_TICK <= now -> now + 1 : MAX(mark, now + 1));
		token_is_ours = token_is_ours && next / PER_TICK > now;
		now = 0; mark = 0
	}
	atomic { COPY(disk, page); holder = NONE; end_call() }
}

proctype backend(byte me)
{
	byte now, mark, slot = NONE;
	bool renews;

	do
	:: {
		do
		:: take_slot()
		:: atomic { holder != NONE -> borrow_lease() }
		:: take_under_lock()
		:: beside == an_advance -> advance_mark()
		od
	} unless {
		if
		:: atomic { signal?eval(me), CANCEL -> slot = NONE; end_call() }
		:: atomic { signal?eval(me), KILL -> slot = NONE; holder = CALLERS; end_call() }
		fi
	}
	od
}

inline restart()
{
	COPY(page, disk);
	next = 0; holder = NONE; offer_is_foreign = false; generator_new_version();
	token_is_ours = token_is_ours && !GUARD(new_token)
}

init
{
	if :: beside = a_script :: beside = another_database :: beside = an_advance :: beside = a_standby fi;
	atomic { run backend(0); run backend(1); run backend(2) }
	do
	/* Only the lock's holder is ever in the middle of a call.  A cancel anywhere else is a call with no ID. */
	:: atomic { holder < CALLERS && !GUARD(hold_interrupts) -> signal!holder, CANCEL }
	:: atomic { holder < CALLERS -> signal!holder, KILL }

	/* The WAL writer; and a crash, which loses what that has not flushed. */
	:: d_step { COPY(disk, page) }
	:: d_step { NO_CALLS -> restart() }

	/* A standby gets flushed WAL, and answers after a failover for the rows that it has. */
	:: d_step { beside == a_standby -> page.has_watched_row = (watched != NONE) }
	:: d_step { beside == a_standby -> COPY(standby, disk) }
	:: d_step { beside == a_standby && NO_CALLS ->
				COPY(disk, standby); restart(); WHEN(!page.has_watched_row, watched = NONE) }

	/* A script's setval() is seen before it is flushed, and databases share the places for offers. */
	:: d_step { beside == a_script && page.mark < TICKS -> page.mark++ }
	:: d_step { beside == another_database -> offer = TICKS; offer_is_foreign = true }
	od
}
