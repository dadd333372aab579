// Returns whose log variance is a latent autoregression, non-centred.
data {
  int<lower=1> T;
  vector[T] r;
}
parameters {
  real level;
  real<lower=0, upper=1> rho;
  real<lower=0> tau;
  vector[T] shock;
}
model {
  vector[T] h;
  h[1] = level + tau * shock[1] / sqrt(1 - square(rho));
  for (t in 2:T) {
    h[t] = level + rho * (h[t - 1] - level) + tau * shock[t];
  }
  level ~ normal(0, 2);
  rho ~ beta(10, 2);
  tau ~ normal(0, 0.5);
  shock ~ std_normal();
  r ~ normal(0, exp(h / 2));
}
