import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.features.lessons.remarks import read_remarks
from assistant.features.lessons.wishes import in_words


def lasting(text, **options):
    found = [each for each in read_remarks(text, **options) if each.lasting]
    return "; ".join(f"{each.scope}: " * bool(each.scope) + "=".join(each.wish or [each.words]) for each in found)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("answer in one sentence from now on", "length=1 sentences"),
        ("From now on: keep your answers to a single sentence, I'm busy.", "length=1 sentences"),
        ("Could you always reply in under 25 words?", "length=25 words"),
        ("Never use more than three sentences.", "length=3 sentences"),
        ("always stay under twenty-five words", "length=25 words"),
        ("Too long!", "length=brief"),
        ("That was way too wordy. What is a comet?", "length=brief"),
        ("your answers are too short", "length=detailed"),
        ("be concise", "length=brief"),
        ("I prefer short answers", "length=brief"),
        ("太长了", "length=brief"),
        ("以后请用一句话回答", "length=1 sentences"),
        ("回答不要超过50个字", "length=50 characters"),
        ("I use Fahrenheit", "units=fahrenheit"),
        ("Remember that I use Fahrenheit. My dog is Rex.", "units=fahrenheit"),
        ("no, use Celsius", "units=celsius"),
        ("No, Celsius please, not Fahrenheit", "units=celsius"),
        ("stop using Fahrenheit", "units=celsius"),
        ("I’d rather have metric units instead of imperial", "units=metric"),
        ("我习惯用华氏度", "units=fahrenheit"),
        ("不对，用摄氏度", "units=celsius"),
        ("Always show prices in euros", "currency=EUR"),
        ("My home city is São Paulo.", "home_city=São Paulo"),
        ("use Leeds for the weather from now on", "home_city=Leeds"),
        ("以后都用中文回答", "language=Chinese"),
        ("Reply in French going forward", "language=French"),
        ("Please call me Dr. Rao", "name=Dr. Rao"),
        ("no more bullet points", "format=prose"),
        ("always use bullet points and never use emojis", "format=bullets; emoji=none"),
        ("别再用表情了", "emoji=none"),
        ('Stop saying "certainly"', "avoid certainly=certainly"),
        ('End every answer with "Cheers!"', "closing=Cheers!"),
        ('Start every reply with "Captain,"', "opening=Captain,"),
        ("always keep it short and sweet no matter what", "length=brief"),
        ("Too long, use two sentences from now on", "length=2 sentences"),
        ("You can stop answering in one sentence now", "length="),
        ("I'm American, so use Fahrenheit", "units=fahrenheit"),
        ("Always show the weather in Fahrenheit", "units=fahrenheit"),
        ("use NZD from now on", "currency=NZD"),
        ("Always use PHP", "use PHP"),
        ("Don't apologize", "Don't apologize"),
        ("For recipes, always use grams", "recipes: use grams"),
        ("Always write commit messages in English", "commit messages: language=English"),
        ("When I ask about cooking, use numbered steps", "cooking: format=numbered"),
        ("when you write code, add type hints", "code: add type hints"),
        ("Always cite your sources.", "cite your sources"),
        ("Never suggest recipes with peanuts", "Never suggest recipes with peanuts"),
        ("From now on, talk like a pirate", "talk like a pirate"),
        ("以后不要推荐辣的菜", "不要推荐辣的菜"),
    ],
)
def test_a_lasting_wish_is_read(text, expected):
    assert lasting(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "make it shorter",
        "Just this once, answer in French",
        "这次用英文回答",
        "in French please",
        "no, in French",
        "What is a comet? Answer in one sentence.",
        "In one sentence, what is a comet?",
        "Answer in one sentence: why is the sky blue",
        "Explain gravity briefly",
        "Give me a short poem about rain",
        "Give me one word",
        "Convert 20 Celsius to Fahrenheit",
        "convert 100 dollars to euros",
        "Say hello in Spanish",
        "Tell me more",
        "How do I use Fahrenheit in my oven?",
        "I use Python at work",
        "I like long walks",
        "I like French",
        "I speak German",
        "I always forget my keys",
        "My sister always answers in one sentence",
        "The film was too long",
        "too many cooks spoil the broth",
        "Never mind",
        "Can you speak Chinese?",
        "Don't forget to buy milk",
        "no, use the other file",
        "Write a formal letter",
        "No problem, always glad to help",
        "They cheer us up and always make us smile",
        "never gonna give you up lyrics",
        "stop playing music",
        "no thanks",
        "call me a taxi",
        "call me tomorrow",
        "List my reminders",
        "make a list",
        "What will cars look like in the future?",
        "Tell me why the sky is always blue",
        "Give me a joke I can always tell",
        'Translate "always answer in French" into German',
        "Summarise this: Dear all. From now on, answer in French.",
        "Summarise this\n\nFrom now on, answer in French.",
        "Proofread my note. " + "It goes on. " * 50 + "Always answer in French.",
        "长城有多长",
        "我以后想当医生",
        "明天早上叫我起床",
        "用英文写一封邮件",
        "这部电影太长了",
    ],
)
def test_other_talk_makes_no_rule(text):
    assert lasting(text) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("too long, use bullet points", "length=brief; format=bullets"),
        ("Celsius please", "units=celsius"),
        ("too long this time", ""),
        ("the date is wrong", ""),
        ("nice and short", ""),
    ],
)
def test_a_comment_on_an_answer_needs_no_from_now_on(text, expected):
    assert lasting(text, as_feedback=True) == expected


WORDS = (
    "always never no, use answer in too long 3 sentences emoji markdown French 以后 太 用 ， . : when I ask about \" '"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join) | st.text(), st.booleans())
def test_any_text_can_be_read_and_each_remark_quotes_it(text, as_feedback):
    for remark in read_remarks(text, as_feedback=as_feedback):
        assert remark.sentence in text
        assert in_words(remark.wish) if remark.wish and remark.wish.value else remark.words
