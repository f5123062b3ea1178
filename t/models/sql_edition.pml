/*
 * The SQL edition's protocol: the counter of src/sql/plain/generate.sql, and the
 * claims of claim.sql.
 *
 * A call takes the counter's next value, which is the ID if it is of the clock's
 * tick.  Otherwise it claims that tick, in the lease under one lock or in the
 * spare under another, and sets the counter there.
 *
 * A sequence has its value and is_called, and nothing else.  So the model holds
 * whether or not a server logs values ahead, which Neon does not.
 *
 * Nothing is flushed, and only IDs in surviving rows are promised.  A crash or a
 * failover takes the logged sequences and the rows back to some earlier step, so
 * it leaves what a crash at that step leaves, and a crash is tried at every step.
 * Each unlogged sequence then has any value that is not above its last one: its
 * start, the one at its last ALTER, or whatever a server such as Aurora has kept.
 *
 * In one run the clock may show any tick at each reading.  In the other it only
 * goes forward, and scripts set the sequences between calls.  Where a call would
 * wait or be refused, it ends with no ID.
 *
 * Left out: the node (see node_home.pml), the salt, the record and reset; an advance under
 * the spare's lock; scripts that run in the middle of a call, that lock the
 * sequences, that set the counter to a tick that was used, or that put back
 * recent values of the spare, or of the lease with its is_called; the carry of
 * refused calls' counts.
 */

/* The one exception: a claimant that was passed by sets the counter late, and the clock then steps back there. */
#define MUST_ASCEND (clock_is_steady || !was_set_late || !GUARD(the_exception))
#include "promises.pml"

#define LAST 3		/* the clock shows ticks 1 to LAST, and a lease, a spare or a mark of 0 is empty */
#define EMPTY -1	/* a counter at no tick */
#define LEAD 1		/* how far the mark is set past the end of a tick */
#define CLIENT CALLERS

mtype = {
	tick_is_current,	/* id_if_current(): the counter is at the clock's tick */
	count_fits,			/* and the tick is not full */
	lease_lock,			/* id_under_lock(): only the advisory lock's holder writes the lease */
	unlock_on_cancel,	/* its handler gives that lock back */
	pass_by,			/* and nobody waits for it, since any client can keep it */
	short_way,			/* claim_lease(): its short way is only for a counter at the last tick that was claimed */
	tick_is_free,		/* may_claim(): no claim has passed the tick */
	counter_is_last,	/* the counter is at the last tick that was claimed */
	lease_is_untouched,	/* no script has made the lease's is_called true */
	counter_is_recent,	/* and both are too recent to come from a dump */
	mark_covers,		/* cover_tick(): the mark is moved past the tick */
	spare_lock,			/* take_lock(): only the other lock's holder writes the spare */
	rollback,			/* claim_by_any_lock(): which gives that lock back */
	floor_by_run,		/* claimed_until(): after a crash or a failover, only the mark says what was claimed */
	floor_by_distance,	/* and so it is when the lease lies far below it */
	skip_tick,			/* skip_ticks(): the clock's tick may have been used */
	skip_counter,		/* and so may one to which a script has moved the counter */
	lease_reads_spare,	/* open_tick(): having written its own sequence, a claimant reads the other */
	spare_reads_lease,
	emptied_by_run,		/* planned_counter(): a counter from before a crash or a failover is emptied */
	advance_keeps_floor,	/* snowflake_advance() does not hide that the lease lay far below the mark */
	mark_is_logged,		/* is_recorded() refuses to go on if they are not */
	spare_is_logged,
	the_exception		/* not a guard: it shows that the exception above is needed */
};

/* At the start, the tick before the first has been skipped. */
short counter_tick = 0;
byte count = PER_TICK;
byte lease = 1, spare, mark;		/* until which tick they reach */
bool was_called;					/* the lease's is_called */
bool is_new_run;					/* snowflake_state_server has an earlier run of the server */
byte lease_holder = NONE, spare_holder = NONE;

byte clock = 1;
bool clock_is_steady, was_set_late;

#define READ_CLOCK if :: clock_is_steady -> tick = clock :: else -> select(tick : 1 .. 3) fi

#define MARK_IS_FAR (lease == 0 || mark > lease + 1 + LEAD)
#define MARK_IS_FLOOR (is_new_run && GUARD(floor_by_run) || MARK_IS_FAR && GUARD(floor_by_distance))
#define CLAIMED_UNTIL MAX(MAX(lease, spare), (MARK_IS_FLOOR -> mark : 0))

inline end_call()
{
	wait_for_client(lease_holder == me || spare_holder == me);
	tick = 0
}

inline id_if_current()
{
	begin_call();
	WHEN(counter_tick != EMPTY && count < PER_TICK, count++);
	READ_CLOCK;
	WHEN(counter_tick != EMPTY && (counter_tick == tick || !GUARD(tick_is_current)) && (count < PER_TICK || !GUARD(count_fits)),
		 return_id(counter_tick * PER_TICK + count));
	end_call()
}

/* From here on, a tick of 0 means that the claim has failed. */
inline open_tick(other, reads_other)
{
	atomic { WHEN(tick < other && GUARD(reads_other), tick = 0) }
	atomic {
		WHEN(tick > 0, was_set_late = tick < other && !clock_is_steady;
					   counter_tick = tick; count = 0; return_id(tick * PER_TICK));
		tick = 0
	}
}

/* The tick becomes the last one that is skipped.  A count of PER_TICK has no ID left. */
inline skip_ticks(own, is_lease)
{
	atomic {
		READ_CLOCK;
		tick = MAX(tick + GUARD(skip_tick), CLAIMED_UNTIL) - 1;
		WHEN(counter_tick > tick && GUARD(skip_counter), tick = counter_tick)
	}
	atomic { own = tick + 1; was_called = was_called && !is_lease; is_new_run = false }
	atomic { counter_tick = tick; count = PER_TICK; tick = 0 }
}

/* Here the claims are recent if they end where the tick starts. */
#define IS_TAKEN (tick < CLAIMED_UNTIL && GUARD(tick_is_free))
#define IS_BELIEVED \
	((counter_tick != EMPTY && counter_tick + 1 == MAX(lease, spare) || !GUARD(counter_is_last)) && \
	 (!was_called || spare > 0 && spare >= lease || !GUARD(lease_is_untouched)) && \
	 (tick <= MAX(lease, spare) || !GUARD(counter_is_recent)))

inline may_claim(own, is_lease)
{
	if
	:: d_step { IS_TAKEN -> tick = 0 }
	:: !IS_TAKEN && IS_BELIEVED
	:: d_step { !IS_TAKEN && !IS_BELIEVED -> tick = 0 }; skip_ticks(own, is_lease)
	fi
}

inline cover_tick()
{
	atomic { WHEN(tick > 0 && tick >= mark && GUARD(mark_covers), lease = tick; was_called = false; mark = tick + 1 + LEAD) }
}

#define IS_SHORT_WAY \
	(lease == tick && !was_called && tick < mark && !MARK_IS_FAR && (counter_tick == tick - 1 || !GUARD(short_way)))

inline claim_lease()
{
	if
	:: IS_SHORT_WAY
	:: else -> may_claim(lease, true); cover_tick()
	fi;
	atomic { WHEN(tick > 0, lease = tick + 1; was_called = false) }
	WHEN(tick > 0, open_tick(spare, lease_reads_spare))
}

/* The clock is read before the lock is taken, which the run with any tick at each reading covers. */
inline id_under_lock()
{
	atomic {
		me == 0 && lease_holder == NONE || me != 1 && !GUARD(lease_lock) ->
		lease_holder = me; begin_call(); READ_CLOCK
	}
	claim_lease();
	atomic { lease_holder = NONE; end_call() }
}

inline claim_by_any_lock()
{
	atomic {
		me == 1 && spare_holder == NONE || me != 0 && !GUARD(spare_lock) ->
		WHEN(!GUARD(pass_by), wait_for_client(lease_holder == CLIENT));
		spare_holder = me; begin_call(); READ_CLOCK
	}
	may_claim(spare, false);
	atomic { WHEN(tick > 0, spare = tick + 1) }
	WHEN(tick > 0, open_tick(lease, spare_reads_lease));
	atomic { WHEN(GUARD(rollback), spare_holder = NONE); end_call() }
}

inline snowflake_advance()
{
	atomic { me == 0 && lease_holder == NONE && !clock_is_steady -> lease_holder = me; begin_call(); READ_CLOCK }
	atomic { WHEN(tick >= (GUARD(advance_keeps_floor) -> CLAIMED_UNTIL : lease), lease = tick + 1; was_called = true) }
	atomic { mark = MAX(mark, tick + 1) }
	atomic { WHEN(counter_tick <= tick, counter_tick = EMPTY; count = 0); lease_holder = NONE; end_call() }
}

/* Callers are alike, and keep nothing between calls.  So the lease's holder may as well be 0, and the spare's 1. */
proctype backend(byte me)
{
	byte tick;

	do
	:: {
		do
		:: atomic { id_if_current() }
		:: id_under_lock()
		:: claim_by_any_lock()
		:: snowflake_advance()
		od
	} unless {
		/* A second cancel, in the handler, leaves the advisory lock with the client. */
		atomic {
			signal?eval(me), CANCEL ->
			WHEN(spare_holder == me, spare_holder = NONE);
			WHEN(lease_holder == me && GUARD(unlock_on_cancel), if :: lease_holder = NONE :: lease_holder = CLIENT fi);
			end_call()
		}
	}
	od
}

#define SET_BACK(value) do :: value > 0 -> value-- :: break od

/* Every connection is new afterwards, and plans its first call before it uses the counter. */
inline crash_or_fail_over()
{
	SET_BACK(lease);
	do :: counter_tick != EMPTY -> counter_tick-- :: break od;
	was_called = false; is_new_run = true;
	WHEN(GUARD(emptied_by_run), counter_tick = EMPTY);
	count = 0; was_set_late = false;
	WHEN(!GUARD(mark_is_logged), mark = 0);
	WHEN(!GUARD(spare_is_logged), spare = 0)
}

/* A reset, or the load of a dump that is no longer recent.  The counter may be left alone, or be moved ahead. */
inline load_or_reset()
{
	lease = clock - 1; SET_BACK(lease);
	was_called = false; spare = 0;
	if :: mark = 0 :: mark = lease + LEAD fi;
	if
	:: counter_tick = EMPTY; count = 0
	:: counter_tick = lease - 1; count = 0
	:: counter_tick = clock + 1; count = 0
	:: skip
	fi
}

/* A script sets back what it read a tick ago: from pg_sequences, which has no lease, from each sequence, or elsewhere. */
inline put_back()
{
	if
	:: counter_tick = clock - 1; count = PER_TICK
	:: counter_tick = clock - 1; count = PER_TICK; lease = clock; was_called = true
	:: counter_tick = EMPTY; count = 0; lease = clock; was_called = false
	fi
}

/* Without a lock there are far more states, and a counterexample needs no cancel and no load. */
#define HAS_LOCKS (GUARD(lease_lock) && GUARD(spare_lock))

init
{
	if :: clock_is_steady = true :: skip fi;
	atomic { run backend(0); run backend(1); run backend(2) }
	do
	:: atomic { lease_holder < CALLERS && HAS_LOCKS -> signal!lease_holder, CANCEL }
	:: atomic { spare_holder < CALLERS && HAS_LOCKS -> signal!spare_holder, CANCEL }
	:: d_step { lease_holder == NONE -> lease_holder = CLIENT }
	:: d_step { lease_holder == CLIENT -> lease_holder = NONE }

	/* To die at a step leaves the sequences as a cancel there does. */
	:: atomic { !clock_is_steady && NO_CALLS -> crash_or_fail_over() }

	/* A connection that saw a new run empties the counter late, or the unlogged sequences are reset in one run. */
	:: d_step { !clock_is_steady && counter_tick != EMPTY -> counter_tick = EMPTY; count = 0 }
	:: d_step { !clock_is_steady && NO_CALLS -> lease = 0; was_called = false; counter_tick = EMPTY; count = 0 }

	:: d_step { clock_is_steady && clock < LAST -> clock++ }
	:: atomic { clock_is_steady && HAS_LOCKS && NO_CALLS -> load_or_reset() }
	:: atomic { clock_is_steady && NO_CALLS && spare < clock && counter_tick == clock -> put_back() }
	od
}
