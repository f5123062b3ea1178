/*
 * How a node ID gets from snowflake_setup() to a call: through the view of
 * src/sql/plain/home.sql, and the plans of node.sql.
 *
 * Nodes are numbered in the order of their setups.  A call has the wrong node if
 * it has another database's, one that was never committed, or one that is older
 * than a setup which had ended when the call began.  A call stalls if it waits
 * for a setup or a refresh to commit.
 *
 * The owner's transactions set up and refresh in any order, and then commit or
 * roll back.  Any transaction may have a snapshot from before it first reads the
 * view.  A call that is refused, for want of a node or with 40001, has no ID.
 *
 * Left out: the format; other scripts that lock the view, and a refresh that is
 * itself waiting, for which calls do wait; the moment between a refresh's lock
 * and its advisory locks, through which a reader polls.
 */
#ifndef REMOVED
#define REMOVED 0
#endif
#define GUARD(name) (REMOVED != name)
#define WHEN(condition, steps) if :: condition -> steps :: else fi

#define CALLERS 2
#define NO_NODE 0
#define ORIGINALS 1		/* the node of the template that this database may be a copy of */
#define LAST_NODE 4

mtype = {
	own_database,		/* fetch_node(): a row with another database's OID gives no node */
	replan,				/* write_home(): the commit ends every plan, also one that is being made */
	own_snapshot,		/* read_home(): under READ COMMITTED it takes a new snapshot */
	check_snapshot,		/* and otherwise refuses a row that a committed setup has replaced */
	refresh_checks,		/* next_home(): so does a refresh, which would write that row back */
	setup_shows,		/* write_home(): its refresh shows the old node, for the sake of a later one that locks */
	refresh_shows,		/* next_home(): a script's refresh shows the node to those whom it locks out */
	only_committed,		/* but not one that its own transaction has stored */
	until_commit		/* shown_node(): and that is not believed once the transaction has committed */
};

byte row;				/* as it is committed */
byte last_node = ORIGINALS;
byte in_force;			/* the node of the last setup that has ended */
byte committed;			/* a bit for each node that was committed here */
bool is_invalid[CALLERS];
bool is_locked, may_stall;
byte shown;
bool wrong_node, stall;

inline read_home(snapshot, is_repeatable, checks, result)
{
	if
	:: snapshot == row || !is_repeatable && GUARD(own_snapshot) -> result = row
	:: snapshot != row && is_repeatable && GUARD(checks) -> result = NO_NODE
	:: else -> result = snapshot
	fi
}

proctype backend(byte me)
{
	byte plan, snapshot, least;
	bool is_repeatable;

	do
	:: atomic { snapshot = row; if :: is_repeatable = true :: is_repeatable = false fi }

	   /* The call begins, and reads its invalidations. */
	   atomic { least = in_force; WHEN(is_invalid[me], plan = NO_NODE); is_invalid[me] = false }
	   atomic {
		   if
		   :: plan != NO_NODE
		   :: plan == NO_NODE && !is_locked -> read_home(snapshot, is_repeatable, check_snapshot, plan)
		   :: plan == NO_NODE && is_locked -> plan = shown; stall = (shown == NO_NODE && !may_stall); assert(!stall)
		   fi;
		   WHEN(plan == ORIGINALS && GUARD(own_database), plan = NO_NODE);
		   wrong_node = (plan != NO_NODE && (plan < least || (committed >> plan & 1) == 0));
		   assert(!wrong_node);
		   snapshot = 0; least = 0; is_repeatable = false
	   }
	od
}

/* Setups and refreshes exclude each other, but a snapshot can be older than the last.  So it is chosen freely. */
proctype owner()
{
	byte pending, snapshot;
	bool has_set_up;

	do
	:: atomic { pending = row; has_set_up = false }
	   do
	   :: atomic {
			  last_node < LAST_NODE ->
			  WHEN(!has_set_up && GUARD(setup_shows), shown = row);
			  may_stall = (row <= ORIGINALS);
			  last_node++; pending = last_node; has_set_up = true
		  }
	   :: atomic {
			  !is_locked && has_set_up ->
			  is_locked = true;
			  WHEN(!GUARD(only_committed), shown = pending)
		  }
	   :: atomic {
			  !is_locked && !has_set_up ->
			  if :: snapshot = row :: row > 2 && (committed >> (row - 1) & 1) -> snapshot = row - 1 fi;
			  read_home(snapshot, true, refresh_checks, pending);
			  if
			  :: snapshot != row && pending == NO_NODE -> pending = row
			  :: else -> is_locked = true; may_stall = (pending <= ORIGINALS); WHEN(GUARD(refresh_shows), shown = pending)
			  fi;
			  snapshot = 0
		  }
	   :: break
	   od;
	   if
	   :: atomic {
			  row = pending; WHEN(has_set_up, committed = committed | 1 << pending);
			  WHEN(GUARD(until_commit), shown = NO_NODE; may_stall = true)
		  }
		  atomic { WHEN(has_set_up && GUARD(replan), is_invalid[0] = true; is_invalid[1] = true) }
	   :: has_set_up = false
	   fi;
	   atomic { is_locked = false; may_stall = false; shown = NO_NODE; WHEN(has_set_up, in_force = pending) }
	od
}

init
{
	if :: row = ORIGINALS :: row = NO_NODE fi;
	atomic { run backend(0); run backend(1); run owner() }
}
