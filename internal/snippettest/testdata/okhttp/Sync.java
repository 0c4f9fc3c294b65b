import okhttp3.*;

public class Sync {
    public static void main(String[] args) throws Exception {
        OkHttpClient client = new OkHttpClient.Builder().sslSocketFactory(Trust.sockets(), Trust.mock()).retryOnConnectionFailure(false)
            .addNetworkInterceptor(new RatetopInterceptor()).build();
        for (int i = 0; i < args.length; i += 3) {
            Request request = new Request.Builder().url(args[i]).header(args[i + 1], args[i + 2]).post(RequestBody.create(null, "private question")).build();
            try (Response response = client.newCall(request).execute()) {
                System.out.println(response.body().string());
            } catch (java.io.IOException failure) {
                System.out.println("failed");
            }
        }
        System.exit(0);
    }
}
