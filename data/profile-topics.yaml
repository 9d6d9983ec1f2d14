# What visitors ask a profile, by example. All of it is model-written.
#
# A question gets the topic whose examples it is most like. Its words that those examples lack are
# its specifics, which an answer must hold. {Braces} mark the specifics of an example.
#
#   examples   questions, each ending in ? or . or !
#   fact       the fact of the CV that answers; see core/workflows/profile/lookup.py
#   sections   where in the CV to look; by default, everywhere but jobs and projects
#   cues       a line must hold one of these. With a fact, they serve where the CV lacks it.
#              A topic with no fact, sections or cues is answered only by a curated pair.
#   number     the line must also hold a number
#   open       the topic is only a frame, and the specifics say what is asked
#   suggest    the first example is offered to visitors

# These words never narrow a question.
filler: >-
  a able about accept acceptable actually again all already alright also am an and any anybody
  anyone anything anywhere appeal approximately are around as ask at available be been before being
  bit both bother brief briefly but by came can candidate cannot chance check come comes comfortable
  commercially company consider could curious cv d dear describe detail did do does doing done down
  either else ever exactly explain familiar fancy feel few fine fit for from generally get getting
  give glad go goes going good got had happen happy has have having hear hello help her here hey hi
  him his hold honestly hope hoping how i idea ideally if in information interested into is issue it
  its job just keen kind know let like likely list little ll look lot m made main make manageable
  many may me mention might mind more much must my need needed new object occasional occasionally
  odd of off offer ok okay on one open opportunity option or organisation other our out overall
  overview part particular perhaps please position possible post practical prepared problem
  professional professionally profile put question quick quickly quite rather re ready realistic
  realistically really regarding regular regularly resume role roughly s say see share should show
  so some someone something sometimes sort still such suit suitable summarise summarize sure t take
  talk tell than thank thanks that the their them then there these they thing think this those
  through to too trouble type typical typically u up us usual usually ve very walk want wants was
  way we well went were what whatever when where whether which who whom why will willing with wonder
  wondering work would yes yet you your yours yourself

# These always do, unless the topic's own examples use them. Like a name, an answer must hold them.
qualifiers: >-
  abroad alone bonus childhood current equity evening former holiday husband least night permanently
  previous primary secondary spouse unpaid weekend wife

# Each row names one thing. A word after > is a kind of the word before it.
synonyms:
  - UK, U.K., United Kingdom, Britain, Great Britain, British, GB
  - USA, US, U.S., U.S.A., United States, the States, America, American
  - EU, European Union, Europe, European
  - UAE, United Arab Emirates
  - NZ, New Zealand
  - NYC, New York
  - Netherlands, Holland
  - PhD, Ph.D., doctorate, doctoral, DPhil
  - MBA, Master of Business Administration
  - MSc, M.Sc., M.S., Master of Science
  - BSc, B.Sc., B.S., Bachelor of Science
  - BA, B.A., Bachelor of Arts
  - master, masters, postgraduate, postgrad > MSc, M.Sc., M.S., M.A., MA in, MBA, MEng, M.Ed., MEd in, MPhil, LLM, MFA, MPH, MRes, PGCE, Graduate Certificate, Graduate Diploma
  - bachelor, bachelors, undergraduate, undergrad, first degree > BSc, B.Sc., B.S., BS in, BA, B.A., BEng, BCom, BEd, LLB, BFA, BBA, BSN, BTech
  - licence, license, licensure
  - graduate, grad, grads
  - thesis, dissertation
  - Microsoft Office, MS Office
  - Postgres, PostgreSQL
  - Kubernetes, k8s
  - JavaScript, JS
  - Golang > Go
  - cloud > AWS, Azure, GCP
  - database > PostgreSQL, MySQL, MariaDB, SQLite, MongoDB, Redis, DynamoDB, Oracle
  - night, nights, overnight, nighttime
  - weekend > Saturday, Sunday
  - day, daily
  - hour, hourly
  - abroad, overseas, international, internationally
  - child, children, kid
  - car, vehicle
  - mobile, phone
  - current job, current role, current employer, current position, present job, present role

topics:
  # Small talk
  greeting:
    fact: introduction
    examples: >-
      Hi! Hello. Hey there! Good morning. Good afternoon! Good evening. Morning! Afternoon! Howdy!
      Hello, how are you? Hi, nice to meet you. How are you doing today? Hiya! Greetings. Hope you
      are well. Hey, how's it going? Hi you. Hello again! Dear sir or madam. Good day to you. Yo!
      Evening! Hi, hope all is well. Lovely to meet you. Hallo! Hola! Bonjour! Kia ora! G'day!
  thanks:
    fact: invitation
    examples: >-
      Thanks! Thank you very much. Great, thanks. Cheers! That was helpful. OK. Got it. Bye!
      Goodbye. Thanks for your time. Perfect. I see. Have a nice day. That's all. Cool, thank you.
      See you later. What can I ask? Help. How does this work? Sounds good. Understood. One more
      thing. Quick question. Just wondering. Quick one. Quick check. Last question. Out of interest.
      Sorry to ask. Two questions. By the way.
  errand:
    examples: >-
      Write me a poem about {the sea}. Tell me a joke. What is the capital of {Peru}? What is {12}
      times {9}? Translate this into {French}. Who won the {2010 World Cup}? What's the weather
      today? Give me a recipe for {pancakes}. Can you write an essay on {Rome} for me? Solve this
      equation. What is the price of {bitcoin}? Who is the president of {Brazil}? Write a function
      that {sorts a list}. Do my homework. Sing a song. How far away is {the moon}? Compose a haiku.
      What is the population of {Kenya}? Please generate a story about {dragons}. Convert {5 miles}
      to {kilometres}. What time is it?

  # What a CV says
  introduction:
    fact: introduction
    suggest: true
    examples: >-
      Tell me about yourself. Who are you? Introduce yourself. What is your name? Give me a short
      bio. Tell me about you. What's your background? Can you summarise your profile? Describe
      yourself. Who am I talking to? Give me your elevator pitch. What's your story? Who is this? A
      quick summary of your CV, please. What is your full name? How would you describe yourself
      professionally?
  location:
    fact: location
    examples: >-
      Where are you based? Where do you live? Which city do you live in? Where are you located?
      What's your location? Where are you living at the moment? What town do you call home? Which
      country are you in now? Where is home for you these days? Whereabouts are you? Where do you
      currently reside? Location? What part of the country are you in? Are you based in {Oslo}? Do
      you live in {Kent}? What area do you live in? Where are you currently based? Which state or
      region are you in? What is your home address? Where in the world are you? Which town or city
      are you in? Where are you working from? Where do you stay?
  birthplace:
    cues: born, birthplace, place of birth, grew up, originally from, raised in, hometown
    examples: >-
      Where were you born? Where did you grow up? Where are you from originally? What is your
      hometown? What's your place of birth? Where were you raised? Where do you come from? Which
      country were you born in? Where did you spend your childhood? Where is your family from?
  former home:
    examples: >-
      Where did you live before? Where have you lived previously? Have you ever lived {abroad}?
      Where did you live as a student? How long have you lived in {Leeds}? Why did you move to
      {Perth}? Which city did you use to live in? Have you lived in {Spain}?
  preferred place:
    examples: >-
      Where would you like to live? Which city would you prefer to work in? What is your preferred
      location? Where do you want to be based? Which locations are you considering? Where would you
      ideally work? What areas do you cover? Which regions are you looking in?
  contact:
    fact: contact
    suggest: true
    examples: >-
      How can I contact you? How do I reach you? What's the best way to get in touch? How do we get
      hold of you? What are your contact details? Contact info? How would you like to be contacted?
      Can I message you somewhere? Where can I find you online? How can I connect with you? Can I
      have your email and phone number? Are you on social media? How should we follow up with you?
  email:
    fact: email
    examples: >-
      What is your email address? Email? Can I e-mail you? Where should I send an email? What's your
      mail address? Which address can I write to? Do you have an email? Could you give me your
      email, please? What email can I reach you on? Where do I send the job description?
  phone:
    fact: phone
    examples: >-
      What is your phone number? Can I call you? What's your mobile number? Telephone? Which number
      can I reach you on? Do you have a cell number? How can I phone you? Can I give you a ring?
      What's your number? What is the best contact number for you? Can I text you?
  links:
    fact: links
    examples: >-
      Do you have a website? What's your {LinkedIn}? Are you on {GitHub}? Where can I find your
      portfolio online? Can you send a link to your site? What is your homepage? Do you have a blog?
      What is your {Twitter} handle? Do you have a {LinkedIn} profile page? Where can I see your
      work? What's the URL of your personal website? Link to your {GitHub} account? Do you have an
      online portfolio?
  references:
    examples: >-
      Can I have your references? Who are your referees? What is your referee's phone number? Can I
      contact your former manager? What's your boss's email address? Who can vouch for you? Can you
      provide references? How do I reach your supervisor? Give me the contact details of your
      references. Who could recommend you? Can we speak to a previous employer? Name two referees.
      What is your manager's number? Could I get a reference for you? What's the email of your
      reference? Who should I call about you?
  current job:
    fact: current job
    sections: introduction other contact
    cues: >-
      I work at, I work for, I work as, works at, works for, works as, currently, is a, is an, I am
      a, I am an, I'm a, I'm an
    examples: >-
      Where do you work? What is your current job? Who is your employer? What do you do? What's your
      job title? Who do you work for? Which company are you with at the moment? What do you do for a
      living? What is your current role? Where are you working now? What's your present position?
      Who employs you? What is your occupation? Are you currently employed? What are you working on
      right now? What is your most recent job? Current employer? What are your responsibilities in
      your current job? Where are you employed these days? What does your current job involve?
      What's your profession? What is your title there now? Which firm are you at today? What do you
      do day to day in your current job? Are you working at the moment? What's your latest role?
      What job are you doing at present? What's your job? Which organisation are you currently with?
      Who are you with right now? What is your job called? What position do you hold now? Which
      hospital do you work at? Where do you practise now? Where do you cook at the moment? Where are
      you teaching these days? Which school are you at currently? Which restaurant, shop or studio
      are you with now? What agency, clinic or practice employs you at present?
  previous job:
    fact: previous job
    examples: >-
      What was your previous job? Where did you work before? Who was your last employer? What was
      your last role? Where were you before this one? What did you do before your current job? Who
      did you work for previously? What was your former position? Which company were you at prior to
      your current job? What was your previous job title? Where did you work before your current
      job?
  first job:
    fact: first job
    examples: >-
      What was your first job? Where did you start your career? Who was your first employer? What
      was your earliest role? How did your career begin? Where did you first work after graduating?
      What was your first {sales} job? Where did you start out? What was your first position out of
      university?
  job before:
    fact: job before
    examples: >-
      What did you do before {Acme}? Where did you work before {Norland Bank}? Where were you prior
      to joining {Acme}? Who employed you before {Initech}? What was your job before {Globex}?
  job after:
    fact: job after
    examples: >-
      What did you do after {Acme}? Where did you go after {Norland Bank}? Where did you work after
      leaving {Initech}? What was your next job after {Globex}? Which company did you join after
      {Acme}?
  job in a year:
    fact: job in a year
    examples: >-
      Where did you work in {2016}? What were you doing in {2019}? Who employed you in {2012}? What
      was your job in {2021}? Where were you in {2018}? What happened in {2020}? How did you spend
      {2017}? Tell me about {2014}. What were you up to during {2022}?
  experience:
    fact: experience
    suggest: true
    examples: >-
      What is your work experience? Walk me through your career. Where have you worked? What's your
      employment history? Which companies have you worked for? What jobs have you had? List your
      past roles. Tell me about your professional experience. What positions have you held? Who were
      your employers? Summarise your career so far. What is your work history? What experience do
      you have? How many jobs have you had? What has your career path been?
  one job:
    fact: entry
    examples: >-
      What did you do at {Acme}? What was your role at {Norland Bank}? Tell me about your time at
      {Initech}. What were your responsibilities at {Globex}? What was your job title at {Acme}?
      Have you worked at {Google}? Did you work for {Siemens}? What did your job at {Initech}
      involve? What were your duties with {Globex}? What did you achieve at {Acme}? What did you
      work on at {Hooli}? What is {Tidepool}? Tell me about {Tidepool}. What position did you hold
      at {Hooli}? What did you build at {Initech}? What were you responsible for at {Acme}? Were you
      ever employed by {Tesco}? What did you do as a {junior analyst}? Where were you an {intern}?
      Where did you do your {placement}? What did you accomplish while at {Hooli}? What were your
      main tasks at {Acme}? Describe your work for {Globex}. What was your position with {Initech}?
      Tell me about your job as a {barista}. What did you spend your time on at {Hooli}? What kind
      of work did you do at {Acme}?
  dates:
    fact: dates
    examples: >-
      When did you join {Acme}? When were you at {Norland Bank}? How long were you at {Initech}?
      When did you leave {Globex}? What year did you start at {Acme}? How long did you work for
      {Hooli}? What were your dates at {Initech}? How long have you been at your current job? When
      did you start your current job? Since when have you been with your current job? When did you
      join your current job? How many years did you spend at {Globex}? When did you work at {Hooli}?
      From when to when were you employed by {Acme}? When did your time at {Initech} end? How long
      did you stay with {Acme}? When did you begin working at {Globex}? During which years were you
      a {junior analyst}? When did you finish at {Hooli}? When did you move to {Hooli}? When did you
      become {team lead}? When were you promoted to {manager}? What dates were you with {Acme}? Over
      what period did you work at {Globex}? When did you take the job at {Initech}? How long have
      you worked at {Acme}? What was your start date at {Hooli}? When did your {placement} run?
  years in all:
    fact: years
    cues: years
    number: true
    examples: >-
      How many years of experience do you have? How long have you been working? How experienced are
      you? How long have you been in the industry? How many years have you worked in total? How much
      experience do you have? Years of experience? How long is your career? How long have you been
      in this field? How long have you been doing this? How many years have you been in the
      profession? How senior are you?
  years with:
    open: true
    sections: all
    cues: years, months
    number: true
    examples: >-
      How many years of {Java} experience do you have? How long have you used {Excel}? How long have
      you been coding in {Ruby}? How many years have you worked with {SAP}? How much {React}
      experience do you have? For how long have you been doing {payroll}? Years of {SQL}? How many
      years have you spent in {retail}? How long have you been programming in {Scala}? How long have
      you been {managing people}? How many years of {theatre} experience have you got? How long have
      you been working with {Salesforce}? How many years have you been a {manager}? How long have
      you been {driving lorries}? Since when have you been using {Revit}? How many years of
      {management} do you have? How long have you been writing {Swift}? How experienced are you with
      {Tableau}, in years? How long have you been {practising law}? For how many years have you
      written {Perl}? How long have you been developing with {Unity}? How many years have you been
      building {apps}? How many years have you been practising {physiotherapy}? How long have you
      known {Fortran}? How many years' {welding} do you have behind you? How long have you been
      running {Kubernetes}? How long have you been operating {cranes}? What length of time have you
      spent on {audits}? How far back does your {Oracle} experience go?
  experience with:
    open: true
    fact: skill
    sections: all
    examples: >-
      Do you know {Java}? Have you used {Excel}? Do you have experience with {SAP}? Are you familiar
      with {GDPR}? Have you worked with {React}? Any experience of {fundraising}? Can you use
      {Photoshop}? Can you program in {Ruby}? Have you done any {bookkeeping}? Do you have {retail}
      experience? Are you good at {negotiation}? Have you ever {organised an event}? Are you
      proficient in {SQL}? Do you have a background in {insurance}? Have you worked in {mental
      health}? How well do you know {Linux}? Are you skilled at {carpentry}? {Docker} experience?
      Can you do {phlebotomy}? Have you worked on {embedded systems}? What experience do you have
      with {Jira}? Have you ever worked {night shifts} before? Have you worked {remotely} in the
      past? Have you been {on call} before? Do you have any knowledge of {tax law}? Have you dealt
      with {regulators}? Have you handled {large accounts}? Can you code in {Rust}? Have you built
      {an API}? Are you experienced in {procurement}? Tell me about your experience with {Kafka}.
      Can you write {SQL}? Do you use {Git}? Have you had exposure to {mergers}? Can you operate a
      {lathe}? Have you {taught adults}? Did you ever {run a campaign}? Have you worked {abroad}? Do
      you have hands-on {testing} skills? Have you been involved in {hiring}? Do you do any
      {mentoring}? Have you contributed to {open source}? Do you know how to {weld}? Have you worked
      for a {startup}? Have you ever made a {film}? Have you run a {workshop}? Have you set up a
      {lab}? Have you created a {course}? Do you work with {children}? Have you managed a {budget}?
      Do you do {weddings}? Is your background in {finance}? Have you led a {migration}? Are you any
      good with {spreadsheets}? Have you come across {Ansible}? Is {Python} one of your skills? Are
      you used to {shift planning}? Have you been responsible for {payroll}? Have you looked after
      {VIP guests}? Have you delivered {training}? Have you spent time in {intensive care}? Do you
      understand {VAT}? Can you handle {cash}? Are you trained to use a {chainsaw}? Do you treat
      {children}? Have you used {Redis} in production? Can you read {drawings}? Have you managed
      {remote teams}? Have you performed {audits}? Have you deployed {Docker}? Have you carried out
      {inspections}? Do you have prior experience in {sales}? Have you ever tried {Svelte}? Are you
      competent in {suturing}? Are you confident using {Sage}?
  which tools:
    open: true
    sections: skills languages
    examples: >-
      Which {databases} do you know? What {cloud} platforms have you used? Which {CRM} systems have
      you worked with? What {frameworks} are you familiar with? Which {design} tools do you use?
      What {CAD} software do you know? Which {machines} can you operate? What {payroll} packages
      have you used? Which {analytics} tools are you experienced with? What {testing} technologies
      do you use? What {clinical} skills do you have? Which {accounting} programs have you used?
      What {booking} systems can you use? Which {lab} equipment or techniques do you know? What
      {editing} apps do you work with? What {hosting} provider do you use? Which {office}
      applications and suites do you know? What {monitoring} products or services have you worked
      with? What types of {scanner} have you operated?
  skills:
    fact: skills
    suggest: true
    cues: specialise, specialize, skilled, expertise
    examples: >-
      What are your skills? What is your tech stack? Which technologies do you use? What tools do
      you know? What are your key competencies? What's your skill set? What are your areas of
      expertise? What software can you use? What do you specialise in? List your technical skills.
      Which systems and programs have you used? What are you good at? What can you do? Skills? What
      are your core abilities? What is your specialty? What software packages are you proficient in?
  programming languages:
    fact: programming languages
    examples: >-
      What programming languages do you know? Which languages do you code in? What do you program
      in? Which coding languages have you used? What languages can you write software in?
      Programming languages?
  lacking skills:
    examples: >-
      What skills do you lack? What do you want to learn next? Which skills would you like to
      develop? What are you learning at the moment? Which technologies don't you know? What training
      do you need? Which {language} would you like to learn? Are you planning to {study further}? Do
      you plan to get a {PhD}? Which {certification} are you working towards? Would you be willing
      to learn {Rust}?
  languages:
    fact: languages
    examples: >-
      What languages do you speak? Do you speak any foreign languages? Which languages are you
      fluent in? How many languages can you speak? Spoken languages? Are you bilingual? What is your
      native language? What's your mother tongue? Do you speak anything other than English? What are
      your language skills? Do you speak anything besides English? Any other languages? Which
      languages do you know?
  speaks:
    open: true
    fact: skill
    sections: languages skills contact introduction other
    examples: >-
      Do you speak {Italian}? Are you fluent in {Polish}? How good is your {German}? Can you speak
      {Arabic}? What level is your {Japanese}? Is your {English} fluent? Could you hold a
      conversation in {Spanish}? How well do you speak {French}? Are you a native {Dutch} speaker?
      Do you speak any {Hindi}? How is your {Greek}? Do you know any {Korean}?
  education:
    fact: education
    sections: introduction other contact
    cues: studied, graduated, degree
    examples: >-
      What is your education? What degree do you have? What's your educational background? What is
      your highest qualification? Do you have a degree? What qualifications do you have? Did you go
      to uni? What's your academic background? Do you have a {master's} degree? Have you got a
      {PhD}? What was your {undergraduate} degree? Do you hold an {MBA}? What is your highest level
      of education? What degrees do you hold? Tell me about your studies. What formal education or
      training do you have? Are you a graduate? What academic qualifications have you got?
  place of study:
    fact: education
    suggest: true
    sections: introduction other contact
    cues: studied, graduated, degree from, trained at
    examples: >-
      Where did you study? Which university did you go to? Where did you go to college? What school
      did you attend? Where did you get your degree? Where did you train? Where did you qualify?
      Where did you do your training? Where did you graduate from? Where did you earn your
      {bachelor's}? Did you study at {Oxford}? Which institution awarded your diploma? Which uni
      were you at? What's your alma mater? Where did you do your {PhD}? Where were you educated?
      Where did you learn your trade? Where is your degree from? Where did you complete your
      studies? Which college did you study {law} at?
  subject studied:
    fact: education
    sections: introduction other contact
    cues: studied, degree in, majored
    examples: >-
      What did you study? What was your major? What is your degree in? Which subject did you take at
      university? Which course did you take? What field did you study? What is your {master's} in?
      What did you study at {Oxford}? What did you read at college? What subject is your degree?
      What did you major in? What did you do at uni? What discipline did you graduate in? What did
      you study at university?
  year of degree:
    fact: education
    sections: introduction other contact
    cues: graduated
    examples: >-
      When did you graduate? What year did you finish university? When did you complete your
      studies? When did you get your degree? When did you qualify? When were you at college? Which
      year did you earn your {master's}? When did you study at {Oxford}? What years did you attend
      university? In which year did you complete your {diploma}?
  thesis:
    sections: education publications projects other
    cues: thesis, dissertation, capstone, final project, final year project, research project
    examples: >-
      What was your thesis about? What did you write your dissertation on? What was the topic of
      your thesis? Tell me about your final year project. What was your capstone project? What's the
      title or subject of your dissertation? Did you write a thesis? What did you research for your
      {master's} thesis?
  grade:
    sections: education
    cues: GPA, grade, class, honours, honors, distinction, merit, laude, 2:1, 2:2
    examples: >-
      What was your GPA? What grade did you get? What class is your degree? Did you graduate with
      honours? What were your marks at university? What was your degree classification? What final
      result did you get?
  certifications:
    fact: certifications
    cues: certified, certificate, certification, licence, license, registered, chartered
    examples: >-
      What certifications do you have? Do you hold any certificates? Which licences do you have? Are
      you certified in anything? What professional credentials do you hold? Any accreditations? What
      tickets or cards have you got? Do you have any professional qualifications? Which courses have
      you completed? What licenses and registrations do you hold? Certifications? Are you
      professionally certified? What certs have you earned? Which {safety} certificates do you have?
      What {finance} certifications do you hold?
  certified in:
    open: true
    sections: certifications education skills introduction contact achievements other
    examples: >-
      Are you {AWS} certified? Do you have a {first aid} certificate? Do you hold a {CSCS} card? Are
      you registered with the {NMC}? Do you have your {PMP}? Are you a {chartered engineer}? Do you
      have a {crane} licence? Are you licensed in {Ohio}? Is your {CPR} certification current? Have
      you passed the {CFA} exam? Are you a qualified {teacher}? Are you certified in {Scrum}? Do you
      have a valid {food hygiene} certificate? Are you accredited by {RICS}? Have you completed
      {safeguarding} training? Are you licensed to {practise} in {Texas}? Is your {registration} up
      to date? When did you get your {PRINCE2} certification? Have you got a {boat} license? Are you
      trained in {manual handling}? What level of {Welsh} qualification do you hold?
  expiry:
    open: true
    sections: certifications education contact introduction other
    cues: expires, expiry, expiration, exp, valid, until, through, current to, renewal, renewed
    examples: >-
      When does your {first aid} certificate expire? How long is your {CSCS} card valid for? When is
      your {nursing} licence up for renewal? What is the expiry date of your {CPR} certification?
      When does your {visa} run out? Until when is your {registration} good? When did you last renew
      your {permit}? What's the expiration date on your {teaching} credential?
  member of:
    open: true
    sections: certifications volunteering interests achievements other
    examples: >-
      Are you a member of a {union}? Do you belong to the {IEEE}? Are you a {club} member? Are you
      in a {trade association}? Do you have {RIBA} membership? Which {professional bodies} do you
      belong to?
  projects:
    fact: projects
    suggest: true
    examples: >-
      What projects have you worked on? Tell me about your projects. Do you have any side projects?
      What have you built? Show me your portfolio of projects. What personal projects do you have?
      What have you made or created? Can you give some examples of your work? What are your recent
      projects? List your notable projects.
  achievements:
    fact: achievements
    sections: all
    cues: won, award, prize, winner
    examples: >-
      Have you won any awards? What are your achievements? Have you received any prizes or honours?
      What have you accomplished? What recognition have you had? Any awards? Have you ever won a
      competition? What awards have you been given? List your accomplishments. What have you won?
  publications:
    fact: publications
    sections: all
    cues: published, author, publication
    examples: >-
      What have you published? Do you have any publications? Have you written any papers? Which
      articles have you authored? Is any of your research published? List your publications.
  talks:
    sections: publications achievements projects introduction other
    cues: talk, talks, conference, speaker, keynote, presented, presentation, spoke
    examples: >-
      Have you spoken at conferences? Have you given a talk? Do you do public speaking? What talks
      have you given? Have you presented at any events? Have you been a conference speaker? Which
      conference did you speak at?
  volunteering:
    fact: volunteering
    sections: all
    cues: volunteer, charity
    examples: >-
      Do you do any volunteering? What volunteer work have you done? Are you involved in any
      charity? Do you do community work? Where do you volunteer? Have you done voluntary work?
  interests:
    fact: interests
    cues: free time, spare time, hobby, hobbies, outside work, outside of work
    examples: >-
      What are your hobbies? What do you do in your free time? What do you do for fun? What are your
      interests? How do you spend your spare time? What do you do outside work? What do you enjoy
      doing at the weekend? How do you relax? Any hobbies? What do you get up to when you're not
      working? What are your pastimes? What do you like doing outside of the office? How do you
      switch off after work? What are you into? What are your personal interests and passions? What
      do you do on your days off? How do you unwind? What do you do away from work? What keeps you
      busy in the evenings? What do you like to do in your downtime? What are your leisure
      activities?
  principles:
    fact: principles
    cues: I believe, I value, my philosophy, my principles
    examples: >-
      What are your principles? What is your work philosophy? What are your values? What do you
      believe in? What is your working style? How do you like to work? What guides your work? What's
      your work ethic?
  team size:
    sections: experience introduction
    cues: >-
      lead, led, leader, manage, manager, supervise, supervisor, oversee, oversaw, head, chair,
      direct, team, crew, staff, brigade, squad, direct reports, line manage, in charge
    number: true
    examples: >-
      How big is your team? How many people do you manage? How many direct reports do you have? What
      size of team have you led? How many staff do you supervise? How large was the team you ran at
      {Acme}? How many people work under you? How many {engineers} do you lead? What's the largest
      team you have managed? How many people were in your team at {Globex}? How many employees
      report to you? How many people are you responsible for? What is the size of the crew you
      oversee? How many are in your department? How many people are you in charge of in your current
      job? What's the headcount of your group? How many people are on your team? How many {nurses}
      do you supervise? How big a team do you run? How many report in to you?
  has led:
    sections: experience introduction
    cues: >-
      lead a team, led a team, leading, team of, crew of, staff of, manage a team, managed a team,
      supervise, direct reports, line manage, I lead, I manage, brigade of, department of
    examples: >-
      Have you managed a team? Do you have leadership experience? Have you ever led people? Do you
      have management experience? Have you been in charge of a team? Have you supervised staff? Do
      you manage anyone? Have you been a team lead or line manager? Do you have experience managing
      people? Have you had direct reports? Do you lead a team?
  detail:
    open: true
    sections: all
    examples: >-
      How did you {reduce costs}? How many {customers} did you {serve}? How much did you {increase
      sales} by? What was the result of the {merger}? What did the {pilot} achieve? How large was
      the {budget}? How many {sites} do you {look after}? Which {clients} did you have at {Acme}?
      What {technology} did you use at {Globex}? How many {transactions} does the {system} handle?
      How much {time} did the {change} save? What was the impact of your {redesign}? How long does
      the {process} take? What did you {teach} at {Hooli}? Who used the {tool} that you built? What
      size is the {warehouse}? What {products} did you {launch}? How many {orders} a {day} do you
      {ship}? By how much did you improve {retention}? What {library} do you {maintain}? How big is
      the {fleet}? What was the {course} about? When did you {win the contract}? How much {revenue}
      did you {bring in}? What size of {budget} do you look after? How big a {budget} have you
      managed? What results have you had with {fundraising}? What have you done to improve
      {quality}? How many {beds} does your {ward} have? Which {markets} have you {launched} in? What
      kind of {customers} did you work with? What outcome did the {project} have? How many
      {students} do you {teach}? How much money did you {raise}? What is the name of the {app} you
      built? Which {ages} have you {taught}?
  colleagues:
    examples: >-
      Who is your manager? Who was your boss at {Acme}? Who do you report to? Who did you work with
      at {Globex}? What is your boss like? Who leads your team? What's your supervisor's name? Who
      are your colleagues? How would your manager describe you? What would your coworkers say about
      you? Who is the {CEO} of {Acme}? What is your manager's style? What would your team say about
      you? What is your team's biggest weakness?
  the employer:
    examples: >-
      How many people work at {Acme}? How big is {Globex}? Where is {Initech} based? What does
      {Hooli} do? How many employees does your company have? What is the turnover of {Acme}? Who
      owns {Globex}? Is {Initech} hiring? When was {Hooli} founded?

  # Terms of a job
  start:
    cues: >-
      notice period, available from, available immediately, available to start, availability, weeks
      notice
    examples: >-
      What is your notice period? When can you start? How soon could you start? How much notice do
      you have to give? What's your earliest start date? When are you available to start? How
      quickly can you join? Can you start immediately? When could you begin? What is your
      availability to start? If we hired you, when would you be free? How long until you could join
      us? Do you have to serve notice? How long is your notice? When would you be able to come on
      board? What notice does your current job require? How fast could you get started? Notice
      period? When are you available? How many weeks' notice must you give your employer? If we made
      an offer today, what's the soonest you could be here? From what date are you free? Could you
      start right away? How much lead time do you need before starting? Start date? When could your
      first day be? How long would we have to wait for you? Could you start {next Monday}? Can you
      start in {March}? What date could you be with us from? How long before you're free? When's the
      soonest we could have you? Supposing we offered you the job, when would you start? How long
      would it take you to leave your current job and join us? Is there a wait before you can begin?
      What notice are you on? How much notice must you work out? We need someone urgently, how fast
      can you be here? What's your timeline for starting? When would you be available to take up the
      post? How long are you tied to your employer for? What sort of notice would you have to hand
      in? How long do you need to wrap things up at your current job? How much time would you need
      to hand over before joining? How early could you take over? When could we expect you?
  probation:
    examples: >-
      How long was your probation? Did you pass your probation period? Would you accept a trial
      period? What probation period do you expect? How long is your contract? When does your
      contract end? Are you still on probation?
  non-compete:
    examples: >-
      Do you have a non-compete? Are you bound by any restrictive covenants? Is there a non-compete
      clause in your contract? Does anything stop you from joining a competitor? Would you sign an
      {NDA}? Does your contract restrict who you can work for next? Any restrictions on joining a
      rival?
  pay wanted:
    cues: >-
      salary expectation, expected salary, desired salary, salary requirement, day rate, hourly
      rate, daily rate
    examples: >-
      What are your salary expectations? What salary are you after? How much do you want to be paid?
      What is your expected compensation? What pay range are you looking for? How much are you
      hoping to earn? What's your desired salary? What are your salary requirements? What would it
      cost to hire you? How much do you charge? What is your rate? What wage are you asking for?
      What figure do you have in mind? What money are you looking for in your next job? What's your
      target base pay? Salary expectations? What would we need to pay you? What remuneration do you
      expect? What's the minimum salary you would accept? What are your fees? What's your {day}
      rate? What {hourly} rate do you want? How much do you charge per {hour}? What package are you
      seeking? What's your ballpark on comp? Expected pay? How much would you want to make? What is
      your asking price? What salary would make you move? What annual salary would you need? What do
      you expect to earn per year in a new role? What is your salary range? What base do you want?
      What base salary would you need? What salary band are you targeting? What kind of offer would
      it take? How much are you asking? What number are you looking for on pay? What level of pay
      would you be happy with? What sort of pay do you want from your next role? Where do you need
      the salary to be? What's your price? What are you hoping for money-wise? What do you charge
      for your time? What's your going rate? What kind of salary are you aiming for next?
  pay now:
    cues: current salary, present salary, current pay
    examples: >-
      What is your current salary? How much do you earn? What are you paid now? How much do you make
      at the moment? What's your present compensation? What are you on currently? What does your
      current job pay you? What is your current package? What are you earning these days? Current
      pay? What's your existing base salary? What is your current {hourly} rate? How much are you
      making right now? What is your salary today? What wage do you get in your current job? How
      much do you take home? What's your income? What {day} rate are you on at present? How much
      does your employer pay you? What base are you on now? How much are you getting paid at the
      moment? What salary do you draw in your present job? What are you currently making? What do
      you charge your current clients?
  pay before:
    examples: >-
      What was your salary at {Acme}? How much did you earn in your last job? What were you paid at
      {Globex}? What is your salary history? What was your previous salary? What was your starting
      salary? How much did you make {last year}? What rate did you charge {Initech}? What did
      {Hooli} pay you? What was your last pay rise? What did you use to earn? What wage were you
      getting before?
  negotiable:
    open: true
    examples: >-
      Is your {salary} negotiable? Is your {notice period} flexible? Would you come down on your
      {rate}? Could you shorten your {notice}? Is there room to negotiate on {pay}? Would you take
      less {money}?
  benefits:
    open: true
    examples: >-
      What {bonus} do you expect? Do you want {equity}? What are your {stock option} expectations?
      Which {benefits} matter to you? What {pension} are you looking for? How much {commission} do
      you want? Do you need {health insurance}? What {perks} are you after? What was your {bonus}
      last year? Would you take {shares} instead of salary? Do you expect a {company car}? What
      {relocation package} would you need? Do you need a {signing bonus}? What are your {overtime}
      pay expectations? Do you charge for {travel expenses}?
  holiday:
    examples: >-
      How much holiday do you want? How many vacation days do you expect? Do you have any holidays
      booked? How much annual leave are you looking for? Do you need any time off soon? What are
      your PTO expectations? Any planned leave coming up? How many days off a year do you need?
  right to work:
    cues: >-
      visa, right to work, work permit, authorised to work, authorized to work, eligible to work,
      citizen, sponsorship, permanent resident, green card, settled status
    examples: >-
      Do you need visa sponsorship? Do you have the right to work here? Are you authorised to work
      in {Canada}? Would we have to sponsor you? Do you need a work permit? Are you legally allowed
      to work in {Ireland}? What is your visa status? Are you eligible to work in the {US}? Will you
      now or in the future require sponsorship? Can you legally work in {Spain}? Do you need a visa
      for {Japan}? What's your immigration status? Do you have work authorization? Are your working
      rights in order? Can you work in {Norway} without a visa? Do you hold a valid work visa? Are
      there any restrictions on your right to work? Would a job in {France} need us to sponsor a
      visa? Are you permitted to take employment in {India}? Visa? Are you a citizen or permanent
      resident? Do you have the papers to work in this country? Are you entitled to work in {Wales}?
      Can we employ you in {Italy} without sponsorship? Do you have full work rights in {Chile}? Are
      you free to work in {Denmark}? Do you need an employment pass for {Dubai}? Can you work in
      {Poland} without us applying for a permit? Is there any paperwork we would need to employ you
      in {Germany}? Are you cleared to work in {Canada} by immigration? Do you have permission to
      work in {Ireland}? Would hiring you in {Spain} involve a visa? Do you need us to sponsor you?
      Can you take up a job in {Sweden} legally? Do you have leave to remain? Any visa issues? Are
      you a citizen of {Canada}?
  nationality:
    cues: nationality, citizen, citizenship, passport
    examples: >-
      What is your nationality? What citizenship do you hold? Which passport do you have? What
      country are you a citizen of? Are you {Irish}? Do you have dual nationality? Do you have a
      valid passport?
  remote:
    cues: remote, remotely, hybrid
    examples: >-
      Are you open to remote work? Would you work remotely? Do you want to work from home? Would you
      come into the office? Are you happy with hybrid working? Do you prefer remote or on-site? Can
      you work on site? How many days a week can you be in the office? Is a fully remote position
      OK? Would an office-based job suit you? What's your preferred working arrangement: home,
      office or a mix? Do you only take remote jobs? Are you willing to work in person full time?
      How do you feel about WFH? How often could you come in to the office? Would you accept a role
      that is onsite every day? Is splitting the week between home and office fine? Remote or
      hybrid? Can you telecommute? Do you work remotely? Would you be in the office five days a
      week? Would you rather work from home or come in? We are an office-first company. Is that a
      fit? The team is fully distributed. Does that suit you? The role is home-based. Is that OK?
      Could you do the job from your house? Would a mix of home and office days work? Are you set on
      remote? Do you mind coming in to the office a couple of days a week? Where do you prefer to
      work, at home or in the office? Is teleworking something you want?
  relocation:
    cues: relocate, relocation, willing to move
    examples: >-
      Are you willing to relocate? Would you move to {Berlin}? Are you open to relocation? Would you
      move for a job? Could you relocate to {Leeds}? Would you consider moving to another city? Are
      you prepared to move house for this role? Is relocating an option for you? Would you live in
      {Denver}? How do you feel about a move to {Sydney}? Would you move {abroad}? Would you take a
      job based in {Paris}? Can you move here? Would you be up for relocating? Are you tied to where
      you live? Would you uproot for the right position? Could we tempt you to {Madrid}? Is moving
      to {York} a possibility? Would you be ready to settle in {Perth}? The position is in our
      {Munich} office. Would you be open to that? We are based in {Glasgow}. Could you move up here?
      The job is located in {Austin}. Does that work? Would you move there? Would you be prepared to
      move for it? Is a move to {Cardiff} on the cards? Could you see yourself living in {Lisbon}?
      Would you come and work in {Boston}? Would you pack up and move to {Auckland}? Any objection
      to relocating?
  travel:
    cues: willing to travel, happy to travel, able to travel, open to travel
    examples: >-
      Are you willing to travel? How much travel can you do? Can you travel for work? Are business
      trips OK? Would you spend nights away from home? Do you mind being on the road? What
      percentage of travel is acceptable? Could you visit client sites regularly? Would you travel
      {internationally}? Are you happy to travel to {Asia}? The job involves frequent travelling, is
      that alright? How often could you be away on trips? Can you work out of town sometimes? Would
      you fly out to see customers? The role means visiting other sites. Could you manage that?
      Would work trips be acceptable? Are you OK with overnight stays? You would be away a few days
      each month. Is that fine? Can you get out to our other offices regularly? Are you able to go
      on trips? Would you travel within the {UK}?
  commute:
    examples: >-
      How far would you commute? What's your maximum commute? Can you commute to {Bristol}? How long
      a journey to work is acceptable? How would you get to work? How far are you prepared to drive
      each day? What distance from home would you work?
  on call:
    examples: >-
      Are you willing to be on call? Would you join an on-call rota? Can you carry a pager? Would
      you do out-of-hours support? Are you OK with being on standby? Would you take emergency
      call-outs? How do you feel about on-call duty? Can you be part of the on-call rotation? Would
      you take your turn being paged at night? Can we call you in after hours if something breaks?
      Would you cover callouts? We share a support rota. Would you take part? Everyone takes a week
      on the pager. Are you fine with that? Would you be reachable for emergencies outside working
      hours? Is on-call a deal breaker? Would you answer the emergency phone overnight?
  shifts:
    open: true
    examples: >-
      Can you work {nights}? Are you willing to work {weekends}? Would you do {night} shifts? Are
      you available on {Sundays}? Can you do {evening} shifts? Are {early} starts OK? Would you work
      {bank holidays}? Are you happy with {rotating} shifts? Could you cover {late} shifts? Do you
      mind {twelve-hour} shifts? Would {weekend} work be a problem? Are you free to work {mornings}?
      How do you feel about working {nights}? Will you do shift work? Which shifts can you work?
      Could you go on the {night} rota? Do you work {Saturdays}? Can you pick up the occasional
      {weekend} shift? Are you flexible about your schedule?
  overtime:
    examples: >-
      Can you work overtime? Are you willing to do extra hours? Would you stay late when needed? Do
      you mind long hours? Could you put in additional hours at busy times? How do you feel about
      overtime? Would you work beyond your contracted hours? Can you pick up extra shifts?
  practice now:
    open: true
    sections: experience
    examples: >-
      How often are you {on call} in your current job? How much do you {travel} in your current job?
      Do you work {remotely} at the moment? How many {hours} do you work now? Do you currently do
      {night shifts}? How often did you {travel} at {Acme}? Did you work {from home} at {Globex}?
      How much {overtime} did you do in your last job? What {shifts} do you work at present? Were
      you {on call} at {Initech}? How many {days} are you {in the office} currently? Is your current
      job {remote}? How many {weekends} did you work last year? How long is your {commute} now? Was
      your last job {part-time}? How much {holiday} do you get in your current job? What was your
      {notice period} at {Acme}? Did you {relocate} for your last job? Did you need {sponsorship} at
      {Hooli}?
  hours:
    cues: full-time, part-time
    sections: introduction contact other
    examples: >-
      Are you looking for full-time or part-time? Would you work part-time? Do you want a full-time
      job? How many hours a week can you work? How many days a week do you want to work? Would you
      consider a job share? Are you available full time? Would a four-day week suit you? What weekly
      hours are you after? Would you take reduced hours? Which days can you work? How much of the
      week can you commit? What's your weekly availability?
  contract:
    examples: >-
      Are you open to contract work? Do you freelance? Would you take a temporary role? Are you
      looking for permanent or contract? Can I hire you as a freelancer? Would you do a fixed-term
      contract? Do you take on consulting projects? Are you available for short-term contracts?
      Would you work as a contractor? Do you only want a permanent job? Would you consider an
      interim or temp assignment? Do you do locum or agency work? Would you do contracting? Are you
      available for freelancing gigs?
  time zone:
    examples: >-
      What time zone are you in? Can you work {US} hours? Could you overlap with {Pacific} time?
      Which time zones can you cover?
  willing to:
    open: true
    examples: >-
      Would you be willing to {wear a uniform}? Are you comfortable {working outdoors}? Would you
      {mentor juniors}? Are you prepared to {lift heavy loads}? Are you OK with {cold calling}?
      Could you {teach adults}? Would you take a {drug test}? Are you happy to {work alone}? Would
      you do a {trial shift}? Do you mind {dogs}? Are you open to a {junior} role? Would you
      consider a job in {finance}? Would you join a {startup}? Are you interested in {managing
      people}? Would you complete a {coding test}? Does {noise} bother you? How do you feel about
      {pair programming}? Are you up for {presenting to clients}? Would you accept a {pay cut}? Will
      you {sell insurance}? Any interest in {running workshops}? Do you take on {small jobs}? Do you
      offer {lessons}?
  owns:
    open: true
    sections: contact introduction certifications skills other
    examples: >-
      Do you have your own {van}? Do you own a {laptop}? Can you bring your own {equipment}? Have
      you got a {car}? Do you have {liability insurance}? Do you supply your own {materials}? Do you
      have a {dog}? Do you have access to a {studio}? Do you have a {home office}? Do you have any
      {pets}? Do you carry your own {insurance}?
  driving:
    cues: driving licence, driving license, driver's licence, driver's license, drivers license
    examples: >-
      Do you have a driving licence? Can you drive? Do you hold a valid driver's license? Is your
      licence clean? Do you drive? Have you got a full driving licence? Are you licensed to drive a
      car? Can you drive a {lorry}? Have you passed your driving test? Do you have a licence to
      drive? Are you a driver? Do you drive and have access to a car?
  clearance:
    cues: clearance, cleared, vetted
    examples: >-
      Do you have security clearance? Are you security cleared? What level of clearance do you hold?
      Have you been vetted for government work? Could you get a clearance? Is your security
      clearance active?
  background check:
    cues: DBS, background check, police check, criminal record, vetting, PVG
    examples: >-
      Do you have a DBS check? Would you pass a background check? Do you have a criminal record?
      Have you had a police check? Is your DBS current? Do you have any convictions? Have you had a
      criminal records check? Will you consent to background screening? Do you have an enhanced
      disclosure? Is your vetting up to date and valid?
  vaccinated:
    open: true
    cues: vaccinated, vaccination, immunised, immunisation
    examples: >-
      Are you vaccinated? Have you had your {flu} jab? Are your immunisations up to date? Are you
      vaccinated against {COVID}? Have you had the {tetanus} vaccine? Did you get your {rabies}
      shots?
  interview:
    examples: >-
      When are you free for an interview? Can we schedule a call? What times suit you for a chat?
      Are you available to interview this week? Can we set up a meeting? When is a good time to
      talk? I would like to arrange an interview. Which days suit you? Which day is best for us to
      meet? What's your availability for interviews? When could you come in to meet the team? We
      want to talk to you. What times are good? When can you do a phone screen?
  other offers:
    examples: >-
      Are you interviewing elsewhere? Do you have other offers? Which other companies are you
      talking to? Have you applied anywhere else? Are you in any other hiring processes? Would you
      accept a counter-offer?
  looking:
    examples: >-
      Are you looking for a job? Are you open to new opportunities? Are you on the market? Are you
      actively job hunting? Are you available for hire? Are you taking new clients? Would you
      consider a new role right now?

  # Interview questions
  why leaving:
    examples: >-
      Why are you leaving your current job? Why do you want to leave? Why are you looking for a new
      job? What's your reason for leaving? Why do you want to change jobs? What is prompting your
      job search? Why move on now? Why are you on the market? What makes you want to quit your
      current job? Why the change? Why are you looking to make a move? What's driving you to look
      elsewhere? Why don't you stay where you are? How come you're job hunting? What is behind your
      decision to move on? Why do you want a new role? Why are you leaving {Acme}? Why switch
      employers? What's pushing you to leave your employer? Why are you thinking of resigning? What
      has made you start looking around? Why walk away from your current job? Why give up your
      present post? What's wrong with your current job? Why are you open to a move? What's the
      motivation for changing employer? Why go now? What's behind your wanting to leave {Globex}?
      Why are you after something new? What is your reason for wanting a change? Why would you quit?
  why left:
    examples: >-
      Why did you leave your last job? Why did you leave {Acme}? What made you quit {Globex}? Why
      did you move on from your previous employer? What was your reason for leaving {Initech}? Why
      did your last role end? How come you left {Hooli}? Why did you resign from your previous
      position? Reason for leaving your last company? What led you to leave {Acme}? Why did you stop
      working at {Globex}? Why did you leave your {first} job?
  dismissed:
    examples: >-
      Have you ever been fired? Were you ever dismissed? Were you made redundant? Have you been laid
      off? Have you faced disciplinary action? Has anyone made a complaint against you?
  why joined:
    examples: >-
      Why did you join {Acme}? What attracted you to {Globex}? Why did you take your current job?
      Why did you choose {Initech}? How did you get the job at {Hooli}? Why did you pick that
      {university}? Why did you study {law}?
  why this career:
    examples: >-
      Why did you become a {teacher}? What got you into {engineering}? Why did you choose this
      career? How did you get into this field? What made you want to be a {vet}? What inspired you
      to go into {law}? Why {accounting}? What attracted you to the profession? What led you to this
      line of work? How did you end up in {marketing}? What drew you to this career? Why did you
      change careers? What made you switch to {design}?
  gap:
    cues: career break, sabbatical, parental leave, maternity leave, gap year
    sections: all
    examples: >-
      Why is there a gap in your CV? Can you explain your career break? What did you do during your
      time out of work? Why were you not working in {2020}? What's the reason for the gap in your
      employment history? Why did you take a year off? What happened between those two jobs?
  role wanted:
    cues: looking for, looking to, seeking
    sections: introduction
    examples: >-
      What kind of role are you looking for? What sort of job do you want? What type of position are
      you seeking? What are you looking for in your next job? Which roles interest you? What is your
      ideal job? What do you want to do next? What's your dream role? What would your perfect next
      position be? What are you after in your next move? What level of role are you targeting? What
      matters most to you in a new job?
  employer wanted:
    examples: >-
      What kind of company do you want to work for? What's your ideal work environment? What culture
      suits you? What size of company do you prefer? Which industries interest you? Which sectors
      would you like to work in? What kind of team do you thrive in? What do you look for in an
      employer? What do you want from a manager?
  refuses:
    examples: >-
      What kind of work would you refuse? Which industries would you avoid? What are your deal
      breakers? Are there companies you won't work for? What roles are you not interested in? What
      would make you turn down an offer? Is any sector off limits for you? What don't you want in
      your next job? What jobs do you rule out?
  goals:
    examples: >-
      Where do you see yourself in five years? What are your career goals? What's your long-term
      plan? What are your ambitions? Where do you want your career to go? What do you want to be
      doing in 5 years from now? What is your five-year plan? What are your aspirations for the
      future? Where will you be in a few years' time? What do you aim to become? Where are you
      heading in the long run? Where do you see yourself in {ten} years? What are your career
      expectations?
  why hire:
    examples: >-
      Why should we hire you? What makes you a good fit? Why are you the right candidate? What would
      you bring to our team? What sets you apart from other applicants? Give me a reason to hire
      you. Why you? What value would you add? What makes you stand out? Why should I choose you?
      What makes you a good hire?
  why us:
    examples: >-
      Why do you want to work here? Why do you want this job? What do you know about our company?
      What attracts you to us? Why did you apply? Why are you interested in this role? Do you have
      any questions for us?
  strength:
    cues: strength, strengths
    examples: >-
      What is your greatest strength? What are your strengths? What are you best at? What's your
      strongest quality? What do you excel at? What is your biggest asset? What's your superpower?
      What are your strong points? Tell me about your main strength. What do you do better than most
      people? What's your top skill or best trait? Where do you shine? What are you really good at,
      more than anything? What's your forte?
  weakness:
    examples: >-
      What is your greatest weakness? What are your weaknesses? What's your biggest flaw? What are
      you bad at? What are your weak points? Where do you need to improve? What do you struggle
      with? What are your shortcomings? Do you have any weaknesses? What are you worst at? What's
      your main development area? What could you do better? Where do you fall short? What's
      something you are not good at? What would you like to get better at? What do you find hardest?
      What lets you down?
  proudest:
    examples: >-
      What project are you proudest of? What is your greatest achievement? What are you most proud
      of? What's the best project you have done? What is your biggest accomplishment? What has been
      the highlight of your career? Tell me about your biggest success. Which piece of work makes
      you most proud? What's your proudest moment? Which {campaign} are you proudest of? Which of
      your {designs} gave you the most satisfaction? What {case} are you most proud of?
  failure:
    examples: >-
      What was your biggest failure? Tell me about a time you failed. What is the worst mistake you
      have made? Describe something that went wrong. What do you regret in your career? Have you
      ever failed at something big? When did you mess up, and what did you learn? What project are
      you least proud of? Describe a major setback. Which {campaign} are you least proud of?
  challenge:
    examples: >-
      What was your biggest challenge? What's the hardest problem you have solved? Tell me about a
      difficult project. What is the toughest thing you have done at work? Describe an obstacle that
      you overcame. What was your most complex assignment?
  motivation:
    examples: >-
      What motivates you? What drives you? What gets you out of bed in the morning? What keeps you
      motivated? Where do you get your motivation from? What are you passionate about at work? What
      inspires you? What energises you?
  likes:
    examples: >-
      What do you like about your job? What do you enjoy most about your work? What's the best part
      of your job? What do you love about what you do? Which parts of your current job do you enjoy?
      What did you like about {Acme}? Did you like {Globex}? What is most rewarding in your work?
  dislikes:
    examples: >-
      What do you dislike about your job? What do you not like about your work? What's the worst
      part of your job? What frustrates you at work? Which parts of your current job do you hate?
      What did you dislike about {Acme}? What do you enjoy least? What don't you like about your
      role? What annoys or demotivates you?
  stress:
    examples: >-
      How do you handle stress? How do you cope with pressure? How do you work under pressure? What
      do you do when you are stressed? How do you deal with tight deadlines? How do you manage
      stressful situations? How do you stay calm when it gets busy? How do you avoid burnout?
  conflict:
    examples: >-
      How do you handle conflict in a team? How do you deal with disagreements with colleagues? How
      do you resolve conflicts at work? What do you do when teammates argue? What's your approach to
      a dispute with a coworker? Tell me about a time you disagreed with a colleague. How do you
      handle conflict with {clients}? What if you disagree with your {manager}?
  leadership style:
    cues: leadership style, management style, I lead by
    examples: >-
      What is your management style? How do you lead a team? What's your leadership style? What kind
      of manager are you? How do you manage people? Describe your approach to leadership. What are
      you like as a boss? How do you run your team? What sort of leader are you? How do you get the
      best out of your staff?
  approach:
    open: true
    sections: principles introduction other
    examples: >-
      How do you handle {difficult customers}? How do you approach {testing}? What is your approach
      to {feedback}? How do you deal with {late payers}? What's your {sales} process? What do you do
      when {a delivery is late}? How do you go about {planning}? What is your {teaching} philosophy?
      How do you manage {risk}? What's your method for {debugging}? How would you respond to {an
      angry caller}? What is your {writing} style? How do you {prioritise}? How do you {keep up to
      date}? What's your view on {AI}? What do you think of {open offices}? How does your team {make
      decisions}? Walk me through how you {estimate a job}. What's your strategy for {retention}?
      How do you cope with {rude guests}? How do you tackle {a new brief}? Why do you prefer {simple
      tools}? What does your {review} process look like?
  favourite:
    open: true
    sections: interests other
    cues: favourite, favorite
    examples: >-
      What is your favourite {book}? Which {film} do you like best? What's your favorite {food}? Do
      you have a favourite {programming language}? Which {editor} do you prefer? Name a {band} you
      love. What is the best {novel} you have read? Preferred {framework}? Do you prefer {tea} or
      {coffee}? Which {sport} do you enjoy most? Who is your favourite {author}? What {music} do you
      like? What do you love to {eat}? {Cats} or {dogs}? What is the best {city} in your opinion?
  least favourite:
    open: true
    examples: >-
      What is your least favourite {book}? Which {food} do you hate? Which {language} do you dislike
      most? What's the worst {tool} you have used? Which {subject} do you like least? What {music}
      can't you stand?

  # Private life
  age:
    cues: born, date of birth, DOB, age, years old
    examples: >-
      How old are you? What is your age? When were you born? What's your date of birth? When is your
      birthday? What year were you born in? Are you over {18}?
  family:
    cues: married, marital status, my wife, my husband, my partner
    examples: >-
      Are you married? What's your marital status? Are you single? Do you have a partner? Tell me
      about your family. Are you {pregnant}? What does your {wife} do? Do you have {siblings}?
  children:
    cues: my children, my kids, my son, my daughter
    examples: >-
      Do you have children? How many kids do you have? Are you a parent? Have you got any kids? How
      old are your children? Do you have childcare commitments? Are you planning to have children?
  health:
    examples: >-
      Do you have any health problems? Do you have a disability? How many sick days did you take? Do
      you need any adjustments or accommodations? Have you ever been injured? Do you {smoke}? Do you
      have any {allergies}?
  beliefs:
    examples: >-
      What is your religion? Who do you vote for? What are your political views? Do you believe in
      God? What is your ethnicity? What's your sexual orientation? What are your {pronouns}? What's
      your star sign?
