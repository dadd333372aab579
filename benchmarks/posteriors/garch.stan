// Returns whose variance follows a GARCH(1, 1) recursion.
data {
  int<lower=1> T;
  vector[T] r;
}
parameters {
  real mu;
  real<lower=0> omega;
  real<lower=0, upper=1> persistence;
  real<lower=0, upper=1> share;
}
model {
  vector[T] v;
  v[1] = variance(r);
  for (t in 2:T) {
    v[t] = omega + persistence * (share * square(r[t - 1] - mu) + (1 - share) * v[t - 1]);
  }
  mu ~ normal(0, 1);
  omega ~ normal(0, 1);
  persistence ~ beta(5, 2);
  share ~ beta(2, 2);
  r ~ normal(mu, sqrt(v));
}
