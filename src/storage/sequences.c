/*-------------------------------------------------------------------------
 * sequences.c
 *	  Read and write the sequences named snowflake_state_*.
 *
 * A sequence is WAL-logged, replicated, dumped and outside transactions; a
 * table row is not all of those.  record.c and mark.c give the values their
 * meaning.
 *
 * The pages are used directly.  Reading has to work for every role and to give
 * the page's LSN.  Writing logs the same record as setval(), which would also
 * assign a transaction ID, and so cost a bare SELECT a commit record and a
 * second WAL flush at every renewal of the mark.  So what setval() and the
 * assignment would refuse is refused here: recovery, a read-only transaction,
 * parallel mode and a page that is not a sequence's.  Rights are left to the
 * callers, and the sequences' own limits mean nothing to these values.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "access/xloginsert.h"
#include "catalog/pg_extension.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "storage/sequences.h"

static const char *const field_names[STATE_FIELD_COUNT] = {
	[STATE_EPOCH] = "snowflake_state_epoch",
	[STATE_LAYOUT] = "snowflake_state_layout",
	[STATE_TOKEN] = "snowflake_state_token",
	[STATE_MARK] = "snowflake_state_mark",
};

/* What sequence.c keeps in the special space of its pages. */
#define SEQUENCE_MAGIC 0x1717

uint64 sequences_changes = 1;

static Oid field_relids[STATE_FIELD_COUNT];

static void
forget_relation(Datum arg, Oid relid)
{
	for (int i = 0; i < STATE_FIELD_COUNT; i++)
		if (!OidIsValid(relid) || relid == field_relids[i])
		{
			field_relids[i] = InvalidOid;
			sequences_changes++;
		}
}

void
sequences_init(void)
{
	CacheRegisterRelcacheCallback(forget_relation, (Datum) 0);
}

/* Before 16, RESET can switch transaction_read_only off even on a standby. */
void
sequences_check_writable(const char *action)
{
	if (RecoveryInProgress())
		ereport(ERROR,
				(errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				 errmsg("cannot %s on a standby", action),
				 errdetail("The server is in recovery, so every transaction is read-only."),
				 errhint("Connect to the primary, or promote this server.")));
	if (XactReadOnly)
		ereport(ERROR,
				(errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				 errmsg("cannot %s in a read-only transaction", action),
				 errdetail("The call may write the database's mark, and \"transaction_read_only\" is on."),
				 errhint("Start the transaction with BEGIN READ WRITE.")));
	PreventCommandIfParallelMode("a function that issues Snowflake IDs");
}

static Oid
extension_schema(void)
{
	Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	Oid schema = InvalidOid;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber,
				F_NAMEEQ, CStringGetDatum("snowflake"));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		schema = ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return schema;
}

static Relation
open_field(StateField field, LOCKMODE mode)
{
	Relation rel = NULL;

	/* The extension may be dropped and created while we wait for the lock. */
	while (rel == NULL)
	{
		Oid relid = field_relids[field];

		if (!OidIsValid(relid))
			relid = get_relname_relid(field_names[field], extension_schema());
		if (!OidIsValid(relid))
			break;
		rel = try_relation_open(relid, mode);
		field_relids[field] = rel != NULL ? relid : InvalidOid;
	}

	if (rel == NULL || rel->rd_rel->relkind != RELKIND_SEQUENCE)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("sequence \"%s\" of extension \"snowflake\" does not exist", field_names[field]),
				 errdetail("The extension was dropped, or the sequence was renamed or moved."),
				 errhint("Create the extension, or give the sequence back its name and schema.")));
	return rel;
}

/* A sequence is one page with one tuple. */
static HeapTupleHeader
page_tuple(Page page)
{
	return (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, FirstOffsetNumber));
}

static Form_pg_sequence_data
page_data(Page page)
{
	HeapTupleHeader tuple = page_tuple(page);

	return (Form_pg_sequence_data) ((char *) tuple + tuple->t_hoff);
}

static bool
is_sequence_page(Page page)
{
	return PageGetMaxOffsetNumber(page) == FirstOffsetNumber &&
		   ItemIdIsNormal(PageGetItemId(page, FirstOffsetNumber)) &&
		   PageGetSpecialSize(page) >= sizeof(uint32) &&
		   *(uint32 *) PageGetSpecialPointer(page) == SEQUENCE_MAGIC;
}

/* Pin the page.  A zeroed one passes the buffer manager's own checks. */
static Buffer
read_page(Relation rel)
{
	Buffer buffer = ReadBuffer(rel, 0);
	bool valid;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	valid = is_sequence_page(BufferGetPage(buffer));
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	if (!valid)
		ereport(ERROR,
				(errcode(ERRCODE_DATA_CORRUPTED),
				 errmsg("the page of sequence \"%s\" is damaged", RelationGetRelationName(rel)),
				 errdetail("It does not hold a sequence's data."),
				 errhint("Restore the database from a backup, or fail over to a standby.")));
	return buffer;
}

/* The value is durable once WAL is flushed to *lsn; lsn may be NULL. */
int64
sequences_read(StateField field, XLogRecPtr *lsn)
{
	Relation rel = open_field(field, AccessShareLock);
	Buffer buffer = read_page(rel);
	int64 value;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	value = page_data(BufferGetPage(buffer))->last_value;
	if (lsn != NULL)
		*lsn = BufferGetLSNAtomic(buffer);
	UnlockReleaseBuffer(buffer);
	relation_close(rel, AccessShareLock);
	return value;
}

static XLogRecPtr
log_sequence(Relation rel, Buffer buffer)
{
	Page page = BufferGetPage(buffer);
	xl_seq_rec header = {relation_file(rel)};

	XLogBeginInsert();
	XLogRegisterBuffer(0, buffer, REGBUF_WILL_INIT);
	XLogRegisterData((char *) &header, sizeof(header));
	XLogRegisterData((char *) page_tuple(page),
					 ItemIdGetLength(PageGetItemId(page, FirstOffsetNumber)));
	return XLogInsert(RM_SEQ_ID, XLOG_SEQ_LOG);
}

static XLogRecPtr
write_sequence(Relation rel, Buffer buffer, int64 value)
{
	Form_pg_sequence_data data;
	XLogRecPtr lsn = InvalidXLogRecPtr;

	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	data = page_data(BufferGetPage(buffer));

	START_CRIT_SECTION();
	data->last_value = value;
	data->log_cnt = 0;
	data->is_called = true;
	MarkBufferDirty(buffer);
	if (RelationNeedsWAL(rel))
	{
		lsn = log_sequence(rel, buffer);
		PageSetLSN(BufferGetPage(buffer), lsn);
	}
	END_CRIT_SECTION();

	UnlockReleaseBuffer(buffer);
	return lsn;
}

/*
 * Write the values in order.  Others see them at once, and no rollback undoes
 * them, so all that can fail comes before the first.  They are durable once
 * WAL is flushed to the result.  The caller holds sequences_lock().
 */
XLogRecPtr
sequences_write(const StateValue *values, int count)
{
	Relation rels[STATE_FIELD_COUNT];
	Buffer buffers[STATE_FIELD_COUNT];
	XLogRecPtr lsn = InvalidXLogRecPtr;

	for (int i = 0; i < count; i++)
	{
		rels[i] = open_field(values[i].field, RowExclusiveLock);
		buffers[i] = read_page(rels[i]);
	}
	for (int i = 0; i < count; i++)
	{
		lsn = write_sequence(rels[i], buffers[i], values[i].value);
		relation_close(rels[i], RowExclusiveLock);
	}
	return lsn;
}

/*
 * Become the only writer of all four fields.  Without "wait", return NULL if
 * there is one already.  An error releases the lock.
 *
 * This locks the mark's tuple.  A strong lock on the relation would wait for
 * any open transaction that has looked at pg_sequences.
 */
Relation
sequences_lock(bool wait)
{
	Relation rel;
	ItemPointerData tid;

	sequences_check_writable("generate ID");
	rel = open_field(STATE_MARK, RowExclusiveLock);
	ItemPointerSet(&tid, 0, FirstOffsetNumber);
	if (wait)
		LockTuple(rel, &tid, ExclusiveLock);
	else if (!try_lock_tuple(rel, &tid, ExclusiveLock))
	{
		relation_close(rel, RowExclusiveLock);
		return NULL;
	}
	return rel;
}

void
sequences_unlock(Relation lock)
{
	ItemPointerData tid;

	ItemPointerSet(&tid, 0, FirstOffsetNumber);
	UnlockTuple(lock, &tid, ExclusiveLock);
	relation_close(lock, RowExclusiveLock);
}

/* Tells these sequences from those of an extension that was dropped. */
Oid
sequences_identity(void)
{
	return field_relids[STATE_MARK];
}
