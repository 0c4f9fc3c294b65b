package record

import (
	"strings"
	"time"
)

// spellings lists the names of each field, best first, squashed to lower-case letters and digits. A name of several
// words also matches a nested path: "httpstatuscode" is http.status_code. After a name, ! means that it counts only at
// the top of a line or under a plain container, and ? that it counts in running text too.
var spellings = []struct {
	field Field
	unit  time.Duration
	names string
}{
	{Event, 0, "ratetop!"},
	{Sampled, 0, "otlpsampled!"},
	{Time, 0, "msec! timeunixnano! timestampinms! timestamp! time! ts! t! datetime! asctime! timeiso8601! timelocal! eventtime! logtime! loggedat! " +
		"endtime! edgeendtimestamp timestampms! timestamputc! timeutc! timegenerated! timegeneratedutc! realtimetimestamp! createdat! created! 시각! 시간! 일시!"},
	{Start, time.Millisecond, "starteddatetime"},
	{Start, 0, "startutc edgestarttimestamp requesttimeepoch starttime! startedat! requeststart! start!"},
	{OuterTime, 0, "envelopetime!"},
	{Day, 0, "date! day! 날짜!"},
	{Status, 0, "status? statuscode? httpstatus? httpstatuscode? httpresponsestatuscode responsestatus? responsestatuscode responsecode? " +
		"resstatus resstatuscode respstatus downstreamstatus scstatus elbstatuscode edgeresponsestatus httpcode? respcode resp! sc! " +
		"upstreamstatus originstatus 상태! 상태코드! 응답코드!"},
	{Code, 0, "code errorcode resultcode! result! response!"},
	{Method, 0, "method httpmethod httprequestmethod requestmethod reqmethod csmethod clientrequestmethod verb 메서드!"},
	{URL, 0, "urlfull urloriginal url? httpurl requesturl fullurl originalurl requri uri? requesturi clientrequesturi httptarget " +
		"xenvoyoriginpath xenvoyoriginalpath path urlpath httppath requestpath csuristem resourcepath! responseurl endpoint! route! httproute api! 경로!"},
	{Query, 0, "urlquery csuriquery requestquerystring! querystring! args! query!"},
	{RequestLine, 0, "requestline request! req! routekey!"},
	{Host, 0, "baseurl apihost urldomain httphost xhostheader serveraddress netpeername requesthost clientrequesthost authority " +
		"requestheadershost reqheadershost cshost vhost host! servername! domain!"},
	{Duration, time.Millisecond, "durationms? latencyms? elapsedms? responsetimems tookms timems durms rtms timetakenms requesttimems " +
		"durationmillis elapsedmillis elapsedmilliseconds elapsedtimems responsetime responselatency ms!"},
	{Duration, time.Second, "durations durationsec durationsecs durationseconds latencys latencysec latencyseconds elapseds elapsedsec " +
		"elapsedseconds requesttime rt upstreamresponsetime"},
	{Duration, time.Microsecond, "durationus durationmicros latencyus elapsedus"},
	{Duration, time.Nanosecond, "durationns durationnanos latencyns elapsedns eventduration"},
	{Duration, 0, "duration? latency? elapsed? elapsedtime took! timetaken dur! 소요시간? 응답시간?"},
	{Key, 0, "key! keyname keyalias apikeyname apikeyalias keyid apikeyid tenant tenantid? mallid? mall! shop! shopid? shopdomain storeid " +
		"vendorid clientid? xcafe24clientid xnaverclientid consumer! consumerusername account! accountid! 키! 몰!"},
	{Credential, 0, "authorization? xapikey? apikey? accesstoken? xshopifyaccesstoken? xgoogapikey? privatetoken? xauthtoken? authtoken apitoken " +
		"bearertoken xmbxapikey? ocpapimsubscriptionkey? xaccesstoken? token! bearer! auth! credential!"},
	{Secret, 0, "password passwd secret clientsecret xnaverclientsecret refreshtoken proxyauthorization secretkey"},
	{User, 0, "remoteuser clientusername csusername"},
	{Client, 0, "clientip remoteip remoteaddr remoteaddress clientaddress clienthost clientaddr downstreamremoteaddress sourceip srcip cip fwd! ip!"},
	{Job, 0, "job! jobname service! servicename app! appname application! applicationname worker! workername task! taskname 작업! 잡!"},
	{Container, 0, "containername container! kubernetespodname k8spodname podname pod! dyno! syslogidentifier systemdunit functionname approlename cloudrolename containerappname envelopejob!"},
	{Agent, 0, "useragent? httpuseragent useragentoriginal csuseragent requestuseragent ua! agent!"},
	{Logger, 0, "logger! loggername!"},
	{Env, 0, "env! environment! deploymentenvironment deploymentenvironmentname serviceenvironment stage! 환경!"},
	{RequestID, 0, "xrequestid? requestid? reqid httprequestid xtraceid? xgithubrequestid? xamznrequestid? gncpgwtraceid? xedgerequestid rayid!"},
	{Idempotency, 0, "idempotencykey? xidempotencykey? idemkey"},
	{Message, 0, "log! msg! message! textpayload! line! raw! content! event! rendermessage! logentry! logmessage! logline! rawdata! syslogmessage! resultdescription! m! mt! 메시지!"},
	{Error, 0, "error! err! errormessage errmessage exception! exceptionmessage excinfo! stack! errstack stacktrace!"},
	{Body, 0, "body responsebody resbody respbody responsecontenttext responsetext responsedata"},
	{Matched, 0, "matchedrefusals"},
	{Attempt, 0, "attempt! attemptnumber! attemptno! attemptnum! attemptcount! try! trynumber! xenvoyattemptcount"},
	{Retries, 0, "xstainlessretrycount? httprequestresendcount httpresendcount retrycount! xretrycount retryattempt! retrynumber! retrynum! " +
		"retriestaken! attemptindex!"},
	{BodyHash, 0, "requestbodyhash requestbodysha256 bodyhash! bodysha256! bodysha1! bodymd5! bodydigest! payloadhash! prompthash! promptsha256!"},
	// A refusal has only the name that was asked for, so that comes before the one that answered.
	{Model, 0, "genairequestmodel requestmodel requestbodymodel model!? modelname! modelid! llmmodel llmmodelname paramsmodel kwargsmodel! " +
		"payloadmodel! jsonmodel! jsondatamodel bodymodel genairesponsemodel responsemodel responsebodymodel responsedatamodel openaimodel? " +
		"modelversion! bodymodelversion responsebodymodelversion bodymessagemodel bodyresponsemodel"},
	{Tokens, 0, "usagetotaltokens? totaltokens? totaltokencount? tokencounttotal? tokenstotal? tokensused? usagetokens? tokens! tokencount!"},
	{InputTokens, 0, "usageprompttokens? usageinputtokens? prompttokens? inputtokens? prompttokencount? inputtokencount? tokencountprompt? " +
		"tokensprompt? tokensinput? tokensin?"},
	{OutputTokens, 0, "usagecompletiontokens? usageoutputtokens? completiontokens? outputtokens? candidatestokencount? outputtokencount? " +
		"tokencountcompletion? tokenscompletion? tokensoutput? tokensout?"},
	{CacheTokens, 0, "cachecreationinputtokens? cachewriteinputtokens?"},
	{CachedInput, 0, "genaiusagecachereadinputtokens"},
	{Points, 0, "actualquerycost? xratelimitcost? ratelimitcost? querycost!"},
	{AskedPoints, 0, "requestedquerycost?"},
	{Cost, 0, "cost! points!"},
	// These end as a name above does, and mean something else. OpenTelemetry's input tokens include the cached ones.
	{None, 0, "genaiusagecachecreationinputtokens cachereadinputtokens maxinputtokens maxoutputtokens remaininginputtokens " +
		"remainingoutputtokens responsebodyhash responsebodysha256"},
	{Writer, 0, "resourcetype! jsonpayloadtype!"},
	{LimitReq, 0, "limitreqstatus? limitreq? ratelimitstatus! limitstatus! lrs!"},
	{LimitConn, 0, "limitconnstatus? limitconn? connstatus! lcs!"},
	{EnvoyFlags, 0, "responseflags responseflagslong"},
	{GRPCStatus, 0, "grpcstatus grpcstatuscode grpcstatusnumber"},
	{HeaderText, 0, "headers responseheaders respheaders resheaders"},
}

type spelling struct {
	Role
	topOnly bool
}

var bySpelling = func() map[string]spelling {
	all := map[string]spelling{}
	ranks := map[Field]uint8{}
	for _, s := range spellings {
		for name := range strings.FieldsSeq(s.names) {
			role := Role{Field: s.field, Unit: s.unit, Rank: topRank - ranks[s.field], Loose: strings.HasSuffix(name, "?")}
			if _, taken := all[strings.TrimRight(name, "!?")]; !taken {
				all[strings.TrimRight(name, "!?")] = spelling{role, strings.Contains(name, "!")}
			}
			ranks[s.field]++
		}
	}
	return all
}()

const topRank = 190

func set(names string) map[string]bool {
	s := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		s[name] = true
	}
	return s
}

var (
	// plainContainers only group a line's own fields.
	plainContainers = set("fields context ctx extra meta metadata labels attributes resource resources jsonpayload properties props state " +
		"http httprequest req request res response resp config record source mdc kubernetes attrs details span api call result " +
		"message msg log event entry proxy")
	// foreignContainers hold what was sent or received, whose names are the API's and not the log's.
	foreignContainers = set("body responsebody requestbody query querystring params cookies form postdata content variables input args")
	// headerPrefixes are put before a header's name by servers that log it as a field.
	headerPrefixes = []string{"upstreamhttp", "senthttp", "downstream", "origin", "responseheaders", "responseheader", "respheader",
		"requestheader", "request", "response", "resp", "headers", "header", "http", "sc", "cs"}
)
