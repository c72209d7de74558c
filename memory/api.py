"""What the creature, the server and the command use of the memory, beyond the names in `memory.__all__`.

They import only this module, `memory`, and its `errors`, `inputs`, `settings` and `times`. These names may change.
"""

from memory.backup.encryption import BackupKey, new_key
from memory.backup.restore import restore
from memory.base.boxes import Box
from memory.conversations.context.briefing import MAX_CHARACTERS
from memory.conversations.events import BriefingRequest, Project, RecallRequest, StartRequest, WriterAnswer
from memory.conversations.imports import ImportBatch
from memory.conversations.projects import GLOBAL
from memory.conversations.working_memory import WorkingMemoryEdit
from memory.maintenance.checks import CHROMA_REMEDY, Check, Level, check_memory
from memory.maintenance.reindex import STOPPING
from memory.maintenance.speed_trials import Trial, speed_trials
from memory.models import ModelDamaged, ModelUnavailable
from memory.models.catalogue import VOICE_MODEL
from memory.models.in_use import fetch_models
from memory.models.voice_detector import SpeechFinder
from memory.readers.result import clock_time
from memory.record import FRAME_TYPES, LOCAL_TIME
from memory.search import locations
from memory.search.locations import parse_clock_time
from memory.search.query import MAX_LIMIT, Filters, Hit, PagedQuery
from memory.search.snippets import SNIPPET_CHARACTERS
from memory.search.successors import is_a_look_alike, tells_of_a_change
from memory.store.records import SensorContext, require_batch_size
from memory.store.reminders import FIRED, SNOOZE, Kind, Reminder
from memory.text.excerpts import HEARD, clipped, display_text, heard_mark, local_time, marked
from memory.text.irregular_forms import forms_of
from memory.text.markdown import sentences
from memory.text.scene_words import listed
from memory.text.words import STOP_WORDS, terms
from memory.things.service import BoxInput, Teaching
from memory.times.mentions import mentions
from memory.views.climate import ClimateHistory, ClimateQuery
from memory.views.conversation import ConversationPage
from memory.views.timeline import TimelineQuery
