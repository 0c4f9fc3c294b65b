import org.springframework.http.*;
import org.springframework.web.client.*;

public class Sync {
    public static void main(String[] args) throws Exception {
        javax.net.ssl.HttpsURLConnection.setDefaultSSLSocketFactory(Trust.sockets());
        RestTemplate client = new RestTemplate();
        client.getInterceptors().add(new RatetopInterceptor());
        for (int i = 0; i < args.length; i += 3) {
            HttpHeaders headers = new HttpHeaders();
            headers.set(args[i + 1], args[i + 2]);
            try {
                System.out.println(client.postForObject(new java.net.URI(args[i]), new HttpEntity<>("private question", headers), String.class));
            } catch (RestClientResponseException refusal) {
                System.out.println(refusal.getResponseBodyAsString());
            } catch (ResourceAccessException failure) {
                System.out.println("failed");
            }
        }
    }
}
