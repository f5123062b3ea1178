/*-------------------------------------------------------------------------
 * sequence_page.c
 *	  Read and write a sequence's page, with its WAL.
 *
 * The page is used directly.  Reading has to work for every role and to give
 * the page's LSN.  Writing logs the same record as setval(), which would also
 * assign a transaction ID, and so cost a bare SELECT a commit record and a
 * second WAL flush at every renewal of the mark.  So what setval() and the
 * assignment would refuse is refused here: recovery, a read-only transaction,
 * parallel mode and a page that is not a sequence's.  Rights are left to the
 * callers, and the sequences' own limits mean nothing to these values.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "access/xloginsert.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "compat.h"
#include "storage/sequence_page.h"

/* What sequence.c keeps in the special space of its pages. */
#define SEQUENCE_MAGIC 0x1717

/* Before 16, RESET can switch transaction_read_only off even on a standby. */
void
sequence_check_writable(const char *action)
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
Buffer
sequence_page_pin(Relation rel)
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
sequence_page_read(Relation rel, XLogRecPtr *lsn)
{
	Buffer buffer = sequence_page_pin(rel);
	int64 value;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	value = page_data(BufferGetPage(buffer))->last_value;
	if (lsn != NULL)
		*lsn = BufferGetLSNAtomic(buffer);
	UnlockReleaseBuffer(buffer);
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

/* Cannot fail, and unpins the page.  The caller has checked that it may write. */
XLogRecPtr
sequence_page_write(Relation rel, Buffer buffer, int64 value)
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
